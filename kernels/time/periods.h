// Cuts a log into periods: by time or, for events without one, by place in the user's history.
#pragma once

#include "kernels/time/time.h"

namespace hyperclr {

// Where each period starts. They are floats so that a model can keep them as a table.
struct Periods {
  enum Clock { kByTime, kByPlace, kClocks };

  In starts;  // [kClocks × periods], ascending

  HD int32_t count() const { return starts.width; }

  // What comes before the first start is in the first period.
  HD int32_t of(int64_t time, int32_t place) const {
    const bool timed = time != kUnknownTime;
    const float now = timed ? static_cast<float>(time) : static_cast<float>(place);
    int32_t period = 0;
    while (period + 1 < count() && starts[timed ? kByTime : kByPlace][period + 1] <= now) ++period;
    return period;
  }
};

// Cuts each window into one stretch for each period, some of them empty. A token that seems older
// than the one before it stays in that one's period.
struct CutIntoPeriods {
  Rows rows;  // windows
  Periods periods;
  const Window* windows;
  const int32_t* window_offsets;
  const int32_t* items;
  const int64_t* times;
  int32_t* count;            // of stretches
  int32_t* offsets;          // [windows × periods + 1] each stretch's first token
  Matrix<int32_t> items_in;  // [periods × tokens] a token's item in its period, and -1 in the rest

  HD void element(int32_t w) const {
    const int32_t begin = window_offsets[w];
    const int32_t end = window_offsets[w + 1];
    const int32_t skipped = windows[w].skipped();
    int32_t* ends = offsets + 1 + int64_t{w} * periods.count();
    int32_t period = 0;
    for (int32_t token = begin; token < end; ++token) {
      const int32_t own = periods.of(times[token], skipped + token - begin);
      while (period < own) ends[period++] = token;
      for (int32_t p = 0; p < periods.count(); ++p) {
        items_in[p][token] = p == period ? items[token] : -1;
      }
    }
    while (period < periods.count()) ends[period++] = end;
    if (w > 0) return;
    offsets[0] = 0;
    *count = rows.size() * periods.count();
  }
};

}  // namespace hyperclr
