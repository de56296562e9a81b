// A process's share of a batch. Every process has the whole plan, so finding it takes no message.
#pragma once

#include "kernels/batch/batch.h"

namespace hyperclr {

struct BatchShare {
  BatchCounts counts;
  Share windows;
  Share tokens;
};

// Cuts the batch's tokens into `size` equal parts, and takes the windows whose middle lies in the
// part `process`. So a share passes its part by at most one window's length, and may be empty.
struct TakeShare {
  Plan plan;
  const BatchCounts* batch;
  int32_t process;
  int32_t size;
  BatchShare* share;
  Rows rows{1};

  HD int32_t tokens_before(int32_t w) const {
    const int64_t* before = plan.tokens_before + batch->first_window;
    return static_cast<int32_t>(before[w] - before[0]);
  }

  HD int32_t first_window_of(int64_t part) const {
    int32_t low = 0;
    for (int32_t high = batch->windows; low < high;) {
      const int32_t w = low + (high - low) / 2;
      const int64_t ends = int64_t{tokens_before(w)} + tokens_before(w + 1);
      if (ends * size < 2 * part * batch->tokens) {
        low = w + 1;
      } else {
        high = w;
      }
    }
    return low;
  }

  HD void element(int32_t) const {
    int32_t begin = first_window_of(process);
    int32_t end = first_window_of(process + 1);
    const int32_t is_empty = begin == end ? 1 : 0;
    if (is_empty != 0) begin = 0, end = 1;
    *share = {{batch->next_batch, batch->first_window + begin, end - begin,
               tokens_before(end) - tokens_before(begin)},
              {begin, batch->windows, is_empty},
              {tokens_before(begin), batch->tokens, is_empty}};
  }
};

// Copies rows between a share and the whole, either way. Those of y that x lacks get zeros.
struct MoveRows {
  Rows rows;  // y's
  Rows x_rows;
  In x;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int32_t from = r + rows.first() - x_rows.first();
    const bool real = !rows.only_repeat() && !x_rows.only_repeat();
    const bool there = real && from >= 0 && from < x_rows.size();
    team.each(x.width, [&](auto at) { put(at, y[r], there ? at.load(x[from]) : at.zero()); });
  }
};

}  // namespace hyperclr
