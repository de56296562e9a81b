// Lends recorded stages of one model to any number of threads.
#pragma once

#include <list>
#include <mutex>

#include "model/rank/stages.h"

namespace hyperclr {

class StagesPool {
 public:
  using OpenDevice = std::function<std::unique_ptr<Device>()>;

  // The first device that is opened holds the tables, which all the others read. The model must
  // outlive the pool.
  StagesPool(const Model& model, OpenDevice open);

  // Records stages only if no idle ones fit the plan. `counts` are the same for each purpose.
  void run(Stages::Plan plan, const Counts* counts, Stages::Call call);

 private:
  struct Worker {
    std::unique_ptr<Device> device;
    std::list<std::pair<Stages::Plan, Stages>> recorded;  // the latest used first
  };

  OpenDevice open_;
  std::mutex mutex_;
  std::list<Worker> idle_;
  std::unique_ptr<const DeviceModel> model_;
};

}  // namespace hyperclr
