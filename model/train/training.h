// What the stages of a training run share.
#pragma once

#include "engine/optimizer.h"
#include "include/hyperclr/errors.h"
#include "include/hyperclr/monitor.h"
#include "model/base/stop.h"
#include "model/base/stopwatch.h"
#include "model/data/user_subset.h"
#include "model/train/learner.h"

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
  bool fitted = false;   // from then on, `pass` and `optimizer` are those of the later passes
  bool focused = false;  // whether `weights` have had more passes over the newest training events
  std::vector<float> caught_up;  // the weights that have learned the validation events too
  // From an earlier run:
  bool is_warm = false;
  bool knows_training = false;  // whether `weights` have learned all training events
  Rankers rankers;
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

struct Training {
  Device& device;
  const Log& log;
  const Split& split;
  const Observer& observer;
  TrainingState state;
  UserSubset validated;  // by each epoch
  PhaseClock clock;

  int32_t items() const { return static_cast<int32_t>(log.item_ids.size()); }

  // While a learner is at work, it holds the optimizer's part of the state.
  void offer_checkpoint(const Learner* at_work = nullptr) {
    if (!observer.wants_checkpoint()) return;
    const char* interrupted = clock.begin("checkpoints");
    if (at_work != nullptr) {
      state.optimizer = at_work->save();
      at_work->fetch_kept(state.weights);
    }
    observer.checkpoint(state);
    if (at_work != nullptr) state.optimizer = {};
    clock.begin(interrupted);
  }
  Poll poll(const Learner* at_work = nullptr) {
    return [=, this] { offer_checkpoint(at_work); };
  }

  // Runs long work on the host, and offers a checkpoint if that is told to stop.
  template <class Work>
  auto on_host(Work work) {
    try {
      return work(device.host_threads());
    } catch (const Stopped&) {
      offer_checkpoint();
      throw;
    }
  }
};

}  // namespace hyperclr
