// A model's counts and rankers as named arrays. docs/runs.md lists them.
#pragma once

#include <list>

#include "engine/safetensors.h"
#include "model/rank/model.h"

namespace hyperclr {

// A file holds views, so this must outlive its writing, as must what is added.
class RankerArrays {
 public:
  explicit RankerArrays(Safetensors& file) : file_(file) {}

  void add(const Counts& counts);
  void add(const Rankers& rankers);

 private:
  Safetensors& file_;
  std::list<std::vector<int64_t>> integers_;
  std::list<std::vector<double>> sums_;
};

// These throw unless the arrays fit. A file may hold neither.
std::shared_ptr<const Counts> get_counts(const Safetensors& file, int32_t items);
Rankers get_rankers(const Safetensors& file);

}  // namespace hyperclr
