// Batches are cut on the device, from a log and a plan that were uploaded beforehand.
#pragma once

#include "kernels/common/matrix.h"
#include "kernels/common/step.h"

namespace hyperclr {

// A run of one user's events, as places in the log: first <= begin < end <= limit.
struct Window {
  int64_t user;   // as wide as the rest, so that there is no padding
  int64_t first;  // the user's oldest event
  int64_t begin;  // the inputs are begin .. end - 1
  int64_t end;
  int64_t limit;  // events before this one may be targets

  // Within one history, 32 bits count the events.
  HD int32_t length() const { return static_cast<int32_t>(end - begin); }
  HD int32_t skipped() const { return static_cast<int32_t>(begin - first); }
};

// Windows end to end, with no padding. One input event is one token.
struct Packing {
  Rows tokens;
  Rows windows;
  const int32_t* offsets;    // [windows + 1] each window's first token
  const int32_t* window_of;  // [tokens]

  HD int32_t begin(int32_t token) const { return offsets[window_of[token]]; }
  HD int32_t end(int32_t token) const { return offsets[window_of[token] + 1]; }
};

// The windows of one pass, in the order of their batches.
struct Plan {
  const Window* windows;
  const int64_t* tokens_before;  // [windows + 1] a running total of their lengths
  const int32_t* batches;        // [batches + 1] each batch's first window
};

struct BatchCounts {
  int32_t next_batch = 0;
  int32_t first_window = 0;
  int32_t windows = 0;
  int32_t tokens = 0;
};

// Moves `counts` on to the plan's next batch.
struct NextBatch {
  Plan plan;
  BatchCounts* counts;
  Rows rows{1};

  HD void element(int32_t) const {
    const int32_t batch = counts->next_batch;
    const int32_t first = plan.batches[batch];
    const int32_t last = plan.batches[batch + 1];
    *counts = {batch + 1, first, last - first,
               static_cast<int32_t>(plan.tokens_before[last] - plan.tokens_before[first])};
  }
};

// Lays out the current batch's windows.
struct LoadWindows {
  Rows rows;  // windows
  Plan plan;
  const BatchCounts* counts;
  const int32_t* log_items;
  Window* windows;       // [windows]
  int32_t* users;        // [windows]
  int32_t* last_tokens;  // [windows]
  int32_t* offsets;      // [windows + 1]
  int32_t* window_of;    // [tokens]
  int32_t* positions;    // [tokens] counted from the window's start
  int32_t* items;        // [tokens]

  template <class Team>
  HD void row(Team team, int32_t w) const {
    const int64_t* before = plan.tokens_before + counts->first_window;
    const Window window = plan.windows[counts->first_window + w];
    const auto start = static_cast<int32_t>(before[w] - before[0]);
    const int32_t length = window.length();
    team.once([&] {
      if (w == 0) offsets[0] = 0;
      offsets[w + 1] = start + length;
      windows[w] = window;
      users[w] = static_cast<int32_t>(window.user);
      last_tokens[w] = start + length - 1;
    });
    team.spread(length, [&](int32_t position) {
      window_of[start + position] = w;
      positions[start + position] = position;
      items[start + position] = log_items[window.begin + position];
    });
  }
};

// What only training needs. A token's targets are the next `targets.width` events before its
// window's limit, weighted 1, decay, decay², ... and normalised; a missing one is -1, weighted 0.
// Its random stream is keyed by user and place in the history, never by place in the batch.
struct LoadTargets {
  Rows rows;  // tokens
  const Window* windows;
  const int32_t* window_of;
  const int32_t* positions;
  const int32_t* log_items;
  const Step* step;
  float decay;
  Matrix<int32_t> targets;
  Out weights;
  Random* draws;

  HD void element(int32_t token) const {
    const Window window = windows[window_of[token]];
    const int64_t event = window.begin + positions[token];
    const int32_t present = lesser(targets.width, static_cast<int32_t>(window.limit - event - 1));
    float total = 0;
    for (int k = 0; k < present; ++k) total = 1 + decay * total;
    float weight = 1 / total;
    for (int k = 0; k < targets.width; ++k, weight *= decay) {
      targets[token][k] = k < present ? log_items[event + 1 + k] : -1;
      weights[token][k] = k < present ? weight : 0;
    }
    draws[token] = step->draws(Draw::dropout).with(window.user).with(event - window.first);
  }
};

}  // namespace hyperclr
