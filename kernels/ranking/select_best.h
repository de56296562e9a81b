// The best items of a row of scores in host memory.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "kernels/common/math.h"

namespace hyperclr {

// Has no branch, so that it compiles to SIMD. A NaN counts as above.
inline bool any_above(std::span<const float> scores, float bar) {
  int32_t all_below = -1;
  for (const float score : scores) all_below &= -int32_t{score <= bar};
  return all_below == 0;
}

// Fills `best`, best first, and returns how many there are, or nothing if it meets a NaN. Equal
// scores go by item number. Items that score kImpossible are left out, and so are those that
// `allowed`, if given, denies. A heap holds the best so far; most blocks have nothing better.
template <class Entry>
std::optional<size_t> select_best(std::span<const float> scores, std::span<Entry> best,
                                  const std::vector<bool>& allowed = {}) {
  constexpr size_t kBlock = 64;
  const auto place = [](Entry entry) { return std::pair(-entry.score, entry.item); };
  size_t count = 0;
  float bar = kImpossible;
  for (size_t begin = 0; begin < scores.size(); begin += kBlock) {
    const size_t end = std::min(begin + kBlock, scores.size());
    if (end - begin == kBlock && !any_above(scores.subspan(begin, kBlock), bar)) continue;
    for (size_t item = begin; item < end; ++item) {
      if (scores[item] <= bar || (!allowed.empty() && !allowed[item])) continue;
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
