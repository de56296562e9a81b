// Lends recorded scorers of one model to any number of threads.
#pragma once

#include <array>
#include <list>
#include <mutex>
#include <optional>

#include "model/rank/scorer.h"

namespace hyperclr {

class ScorerPool {
 public:
  using OpenDevice = std::function<std::unique_ptr<Device>()>;

  // The first device that is opened holds the tables, which all the others read. The model must
  // outlive the pool.
  ScorerPool(const Model& model, OpenDevice open);

  // Records a scorer only if no idle one has room for these histories.
  void score(const Histories& histories, std::span<const Query> queries, bool filter_seen,
             const Scorer::Visit& visit);

 private:
  struct Worker {
    std::unique_ptr<Device> device;
    std::array<std::optional<Scorer>, 2> by_filter;
  };

  OpenDevice open_;
  std::mutex mutex_;
  std::list<Worker> idle_;
  std::unique_ptr<const DeviceModel> model_;
};

}  // namespace hyperclr
