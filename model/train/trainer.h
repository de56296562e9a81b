// From a log to a scored model.
#pragma once

#include <optional>

#include "engine/optimizer.h"
#include "model/data/read/read.h"
#include "model/evaluate/evaluation.h"

namespace hyperclr {

// Where a run stands between two steps. Training from it ends in the bytes of an unbroken run.
struct TrainingState {
  struct Pass {
    int32_t epoch = 1;
    int32_t steps = 0;  // taken
    double loss = 0;    // their sum
    double seconds = 0;
  };

  Settings settings;  // an automatic one stays as it was first chosen
  // The best epoch's. Before there is one, those to start from, or none to start from the seed.
  std::vector<float> weights;
  std::vector<EpochReport> epochs;
  int32_t best_epoch = 0;
  bool fitted = false;  // from then on, `pass` and `optimizer` are the refit's
  Pass pass;
  OptimizerState optimizer;  // empty before the first step
};

// A callback may throw to cancel the run.
struct Observer {
  Note note = [](std::string_view) {};
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  std::function<void(const EpochReport&)> epoch_done = [](const EpochReport&) {};
  // Asked many times a second. If it says yes, `checkpoint` is called.
  std::function<bool()> wants_checkpoint = [] { return false; };
  std::function<void(const TrainingState&)> checkpoint;
};

struct Outcome {
  struct Scores {
    Evaluation valid;
    Evaluation test;
    double seconds;  // of the test evaluation
    UserSample tested;
    std::vector<Rank> test_ranks;  // of its targets
    std::vector<Sample> samples;   // of test queries
  };

  Model model;
  std::vector<EpochReport> epochs;
  int32_t best_epoch = 0;
  bool refitted = false;
  std::optional<Scores> scores;  // of the model before any refit
  // Why training broke off, if it did. `model` is then the last good one.
  std::string failure;
};

// Chooses the automatic settings, all but prior.weight. Throws if the device cannot serve them.
Settings settle(const Settings& settings, Device& device, const Log& log, const Split& split);

// Trains until validation stalls, and scores the best epoch. With `refit`, that model then goes on
// to learn the held-out events. Throws if not even one epoch gave a finite model.
Outcome train(Device& device, const Log& log, const Split& split, TrainingState start, bool refit,
              const Observer& observer = {});

// From the seed, with each user's last two events held out.
Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
              const Observer& observer = {});

}  // namespace hyperclr
