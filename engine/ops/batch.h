// The ops that start a program: they cut the next batch out of a log on the device.
#pragma once

#include "engine/tape.h"

namespace hyperclr {

struct BatchSource {
  const int32_t* items;  // the log's events
  const int64_t* times;  // null if it has none
  Plan plan;
  BatchCounts* counts;  // clear these to start the plan again
  int32_t max_tokens;
  int32_t max_windows;
  int32_t max_len = max_tokens;  // of a window
  // Optional, for each event: see EncodeTimes and LoadTargets.
  const uint8_t* kinds = nullptr;
  const int32_t* gaps = nullptr;
};

struct Batch {
  Tape* tape;
  Packing packing;
  int32_t max_len;  // no window is longer
  // For each window:
  const Window* windows;
  Indices users;
  Indices all_users;  // with those of the other processes' shares
  Indices last_tokens;
  // For each token:
  Indices items;
  Indices positions;
  Indices waits;  // the bucket of the time since the token before
  Indices kinds;  // of event
  const int64_t* times;
  // For each token, in training only:
  Targets targets;
  const Random* draws;
  Indices all_items;  // with those of the other processes' shares
  Strata negatives;   // none, if the loss is over all items
};

struct TrainingDraws {
  int32_t targets;
  float target_decay;
  float hidden_times;  // the share of windows that get none
  Strata negatives = {};
};

// `training` is ignored on a tape for inference. In training, a process gets its share of the
// batch.
Batch load_batch(Tape& tape, const BatchSource& source, const TrainingDraws& training = {});

// A random stream for each window, whatever its place in the batch.
const Random* window_draws(const Batch& batch);

// A random view of each window, and another at each call. Only its items and last tokens differ.
Batch augment(const Batch& batch, Augmentation shares);

}  // namespace hyperclr
