// Scores a finished run beside the simple rules, on its own test events or on a newer log.
#pragma once

#include "model/data/newer_log.h"
#include "model/evaluate/evaluation.h"
#include "model/evaluate/rules.h"

namespace hyperclr {

// Events of a log that a run never saw.
struct TestSet {
  Log log;                     // its first items are the run's, in their order
  std::vector<Query> targets;  // in the order of the log
  // Unseen events that are no targets.
  int64_t first_events = 0;  // nothing precedes them
  int64_t late_events = 0;   // the run saw a later event of their user
};

// These throw if the run has seen all that there is.
TestSet held_out_test_set(const EarlierRun& run);
// Takes the result of read_continuation().
TestSet newer_test_set(const EarlierRun& run, Log continuation);

struct RankerScores {
  std::vector<Rank> ranks;  // one for each target
  Evaluation scores;
  // For each cut-off, the share of the catalogue that stands in some list of that length.
  std::vector<double> coverage;
};

struct Assessment {
  RankerScores model;
  RankerScores popularity;  // of items, in the events that the model trained on
  std::vector<RuleScores> rules;
  int64_t unknown_items = 0;  // targets whose item the model does not know
  // Other targets, before which the model knows no item. It answers them by popularity.
  int64_t unknown_histories = 0;
  int64_t new_users = 0;  // targets whose user has no embedding, and is given the average one
};

// Histories are answered as they are in recommending.
Assessment assess(Device& device, const Model& model, const EarlierRun& run, const TestSet& test,
                  std::span<const int32_t> cutoffs);

}  // namespace hyperclr
