// What a ranker learns from: the candidates that it would have had to rank, for targets that the
// network has not learned.
#pragma once

#include "model/rank/stages.h"

namespace hyperclr {

struct Examples {
  struct List {
    int32_t user;
    int32_t first;  // among the candidates
    int32_t size;
    float weight;  // of its user's share, over the gain of the ideal list
  };

  std::vector<List> lists;
  std::vector<Signals> candidates;
  std::vector<bool> hits;

  static constexpr size_t kMostCandidates = 700'000;  // bounds time and memory
};

// For Purpose::together, the examples are parts of those targets' baskets. `model` has its counts.
Examples collect_examples(const DeviceModel& model, const Log& log, std::span<const Query> targets,
                          Purpose purpose, const Poll& poll);

}  // namespace hyperclr
