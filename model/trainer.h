// From a log to a scored model.
#pragma once

#include <optional>

#include "model/data/log/read.h"
#include "model/evaluation.h"

namespace hyperclr {

struct EpochReport {
  int32_t epoch;  // from 1
  double loss;
  double valid_ndcg;  // full NDCG@10
  double train_seconds;
  double valid_seconds;
};

struct Progress {
  bool refitting;
  int32_t epoch;
  int32_t epochs_left;  // after this one, if validation gains nothing more
  int32_t step;
  int32_t steps;
};

// A callback may throw to cancel the run.
struct Observer {
  Note note = [](std::string_view) {};
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  std::function<void(const EpochReport&)> epoch_done = [](const EpochReport&) {};
};

struct Outcome {
  struct Scores {
    Evaluation valid;
    Evaluation test;
    double seconds;  // of the test evaluation
  };

  Model model;
  std::vector<EpochReport> epochs;
  int32_t best_epoch = 0;
  bool refitted = false;
  std::optional<Scores> scores;  // of the model before any refit
  // Why training broke off, if it did. `model` is then the last good one.
  std::string failure;
};

// Trains until validation stalls, and scores the best epoch. With `refit`, that model then goes on
// to learn the held-out events. Throws if not even one epoch gave a finite model.
Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
              const Observer& observer = {});

}  // namespace hyperclr
