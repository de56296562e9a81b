// Eq. 11-13: elapsed time as a bucket number, or as the paper has it.
#pragma once

#include <cstring>

#include "kernels/batch/batch.h"
#include "kernels/common/math.h"

namespace hyperclr {

inline constexpr int64_t kUnknownTime = INT64_MIN;
inline constexpr int32_t kTimeBuckets = 36;

// 0: unknown. 1: a tie. 2: under a second. 3 + k: from 2^k seconds, up to the last bucket.
HD int32_t time_bucket(int64_t earlier, int64_t later) {
  // Two doubles' bits differ by ⌊log₂⌋ of their ratio, and a fraction. With no division or branch,
  // a loop over times vectorises.
  constexpr int64_t kSecond = 0x412e848000000000;  // the bits of 1e6
  const auto wait = static_cast<double>(
      static_cast<int64_t>(static_cast<uint64_t>(later) - static_cast<uint64_t>(earlier)));
  int64_t bits = 0;
  memcpy(&bits, &wait, sizeof bits);
  const auto doublings = static_cast<int32_t>((greater<int64_t>(bits, 0) - kSecond) >> 52);
  const int32_t known = later <= earlier ? 1 : lesser(3 + greater(doublings, -1), kTimeBuckets - 1);
  return lesser(earlier, later) == kUnknownTime ? 0 : known;
}

// Gives each token its time, and the bucket of the wait since the token before it (unknown for a
// window's first). A share of the windows gets no times, since callers often send none.
// Those windows get no kinds of event either.
struct EncodeTimes {
  Rows rows;  // tokens
  const Window* windows;
  const int32_t* window_of;
  const int32_t* positions;
  const int64_t* log_times;  // microseconds; null if the log has none
  const Step* step;          // read only if hidden_share > 0
  float hidden_share;
  int64_t* times;
  int32_t* buckets;
  const uint8_t* log_kinds = nullptr;  // optional; 0 is unknown
  int32_t* kinds = nullptr;            // optional

  HD void element(int32_t token) const {
    const Window window = windows[window_of[token]];
    const int64_t event = window.begin + positions[token];
    const bool shown = !hidden(window);
    if (kinds != nullptr) kinds[token] = shown && log_kinds != nullptr ? log_kinds[event] : 0;
    const bool known = log_times != nullptr && shown;
    times[token] = known ? log_times[event] : kUnknownTime;
    buckets[token] =
        known && event > window.begin ? time_bucket(log_times[event - 1], log_times[event]) : 0;
  }

  HD bool hidden(const Window& window) const {
    return hidden_share > 0 &&
           step->draws(Draw::hide_times).with(window.user).uniform(window.skipped()) < hidden_share;
  }
};

// For λ, the days since the token before: 0 for a window's first token, and 1 if unknown.
//   slot = ⌊2 log(λ + 1)⌋, up to the last bucket;  decay = tanh(1 / (λ + 0.0001))
struct EncodeIntervals {
  static constexpr float kDay = 86'400e6F;

  Rows rows;  // tokens
  const int32_t* positions;
  const int64_t* times;
  int32_t* slots;
  float* decays;

  HD void element(int32_t token) const {
    float days = 1;
    if (times[token] != kUnknownTime) {
      const bool later = positions[token] > 0 && times[token] > times[token - 1];
      days = later ? static_cast<float>(times[token] - times[token - 1]) / kDay : 0;
    }
    slots[token] = lesser(static_cast<int32_t>(2 * log1pf(days)), kTimeBuckets - 1);
    decays[token] = tanhf(1 / (days + 1e-4F));
  }
};

}  // namespace hyperclr
