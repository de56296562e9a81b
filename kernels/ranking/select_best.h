// The best items of a row of scores in host memory.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "kernels/common/math.h"

namespace hyperclr {

// Has no branch, so that it compiles to SIMD. A NaN counts as above.
inline bool any_above(std::span<const float> scores, float bar) {
  int32_t all_below = -1;
  for (const float score : scores) all_below &= -int32_t{score <= bar};
  return all_below == 0;
}

// A score that at least k lie above. The row's start is cut into lanes, and k of their maxima do.
inline float bar_for(std::span<const float> scores, size_t k) {
  constexpr size_t kLanes = 256;
  constexpr size_t kMostRounds = 64;
  const size_t rounds = std::min(scores.size() / kLanes, kMostRounds);
  if (rounds < 2 || k == 0 || 2 * k > kLanes) return kImpossible;
  std::array<float, kLanes> maxima{};
  maxima.fill(kImpossible);
  for (size_t first = 0; first < rounds * kLanes; first += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      maxima[lane] = scores[first + lane] > maxima[lane] ? scores[first + lane] : maxima[lane];
    }
  }
  std::ranges::nth_element(maxima, maxima.end() - k);
  return std::nextafter(maxima[kLanes - k], kImpossible);
}

// Fills `best`, best first, and returns how many there are, or nothing if it meets a NaN. Equal
// scores go by item number. Items that score kImpossible are left out.
// A heap holds the best so far; most blocks have nothing better.
template <class Entry>
std::optional<size_t> select_best(std::span<const float> scores, std::span<Entry> best) {
  constexpr size_t kBlock = 32;
  const auto place = [](Entry entry) { return std::pair(-entry.score, entry.item); };
  size_t count = 0;
  float bar = bar_for(scores, best.size());
  for (size_t begin = 0; begin < scores.size(); begin += kBlock) {
    const size_t end = std::min(begin + kBlock, scores.size());
    if (end - begin == kBlock && !any_above(scores.subspan(begin, kBlock), bar)) continue;
    for (size_t item = begin; item < end; ++item) {
      if (scores[item] <= bar) continue;
      if (std::isnan(scores[item])) return std::nullopt;
      if (count == best.size()) std::ranges::pop_heap(best.first(count--), {}, place);
      best[count++] = {static_cast<int32_t>(item), scores[item]};
      std::ranges::push_heap(best.first(count), {}, place);
      if (count == best.size()) bar = best.front().score;
    }
  }
  std::ranges::sort_heap(best.first(count), {}, place);
  return count;
}

}  // namespace hyperclr
