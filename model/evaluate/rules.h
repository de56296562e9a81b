// The scores of the simple rules, which a model's stand beside.
#pragma once

#include "model/evaluate/metrics.h"

namespace hyperclr {

// Whether the rules that do not repeat leave out seen items, as they would as models of their own.
bool rules_filter_seen(const Settings& settings, const Histories& log, const Split& split);

// What the rules know: the events that the model has learned.
struct RuleBook {
  const Counts& counts;
  std::span<const float> popularity;
  Protocol protocol;
  bool filter_seen;  // for all but the two rules that repeat
};

struct RuleScores {
  std::string name;   // that of its --model
  Evaluation scores;  // only the popular items' go beyond rank 20, or have a shortlist
  std::vector<Rank> ranks;
};

// The ranks of the targets when items are ordered by `popularity`. Fills `best_places`, if it is
// given, with the best place that each item has had in a list of `length`.
std::vector<Rank> popularity_ranks(const Log& log, std::span<const float> popularity,
                                   std::span<const Query> targets, bool filter_seen,
                                   int32_t length = 0, std::span<int32_t> best_places = {});

// The popular items come first.
std::vector<RuleScores> score_rules(const RuleBook& book, const Log& log,
                                    std::span<const Query> targets, int threads);

}  // namespace hyperclr
