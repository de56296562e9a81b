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

// What only training needs. A token's slots are filled from the moments that follow its own, up to
// its window's limit. Those weigh 1, decay, decay², ... before normalising, and a moment's targets
// share its weight. Of a moment that does not fit, a random run is taken. An unused slot is -1.
// A token's random stream is keyed by user and place in the history, never by place in the batch.
struct LoadTargets {
  static constexpr int32_t kLongestMoment = 512;  // later events of one are not drawn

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
  // For each event, the distance to the first target of a later moment, or else to its user's end.
  // It is negated if the event is no target. Without it, each event is a moment and a target.
  const int32_t* log_gaps = nullptr;

  HD void element(int32_t token) const {
    const Window window = windows[window_of[token]];
    const int64_t event = window.begin + positions[token];
    const Random own = step->draws(Draw::dropout).with(window.user).with(event - window.first);
    draws[token] = own;
    int32_t slot = 0;
    float weight = 1;
    float total = 0;
    for (int64_t first = after(event); first < window.limit && slot < targets.width;
         first = after(first), weight *= decay) {
      slot = take_moment(token, slot, first, weight, own.with(first - event));
      total += weight;
    }
    for (int32_t k = 0; k < targets.width; ++k) {
      if (k >= slot) targets[token][k] = -1;
      weights[token][k] = k < slot ? weights[token][k] / total : 0;
    }
  }

  HD int32_t gap(int64_t event) const { return log_gaps != nullptr ? log_gaps[event] : 1; }
  HD int64_t after(int64_t event) const { return event + greater(gap(event), -gap(event)); }

  // Returns the next free slot.
  HD int32_t take_moment(int32_t token, int32_t slot, int64_t first, float weight,
                         Random picks) const {
    const int64_t end = lesser(after(first), first + kLongestMoment);
    int32_t size = 0;
    for (int64_t event = first; event < end; ++event) size += gap(event) > 0 ? 1 : 0;
    const int32_t taken = lesser(size, targets.width - slot);
    auto turn = static_cast<int32_t>(taken < size ? picks.below(size, 0) : 0);
    for (int64_t event = first; event < end; ++event) {
      if (gap(event) < 0) continue;
      if (turn < taken) {
        targets[token][slot + turn] = log_items[event];
        weights[token][slot + turn] = weight / static_cast<float>(taken);
      }
      turn = turn + 1 == size ? 0 : turn + 1;
    }
    return slot + taken;
  }
};

}  // namespace hyperclr
