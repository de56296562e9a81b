// From a log to a scored model.
#pragma once

#include <optional>

#include "model/evaluate/evaluation.h"
#include "model/evaluate/rules.h"
#include "model/train/training.h"

namespace hyperclr {

struct Outcome {
  struct Scores {
    Evaluation valid;
    Evaluation test;
    double seconds;  // of the test evaluation
    UserSubset tested;
    std::vector<Rank> test_ranks;       // of its targets
    std::vector<ExampleList> examples;  // of test queries
    std::vector<RuleScores> rules;      // on the same targets
  };

  Model model;
  std::vector<EpochReport> epochs;
  int32_t best_epoch = 0;
  bool refitted = false;
  std::optional<Scores> scores;  // of the model before any refit
  // Why training broke off, if it did. `model` is then the last good one.
  std::string failure;
  PhaseClock::Seconds seconds;
};

// Chooses the automatic settings. Throws if the device cannot serve them.
Settings settle(const Settings& settings, Device& device, const Log& log, const Split& split);

// Trains until validation stalls, and scores the best epoch. With `refit`, that model then goes on
// to learn the held-out events. Throws if not even one epoch gave a finite model.
Outcome train(Device& device, const Log& log, const Split& split, TrainingState start, bool refit,
              const Observer& observer = {});

}  // namespace hyperclr
