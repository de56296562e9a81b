#include "model/rank/top_k.h"

#include <algorithm>
#include <cmath>

#include "include/hyperclr/errors.h"
#include "kernels/common/math.h"

namespace hyperclr {
namespace {

constexpr size_t kBlock = 64;

// Has no branch, so that it compiles to SIMD. A NaN counts as above.
bool any_above(std::span<const float> scores, float bar) {
  int32_t all_below = -1;
  for (const float score : scores) all_below &= -int32_t{score <= bar};
  return all_below == 0;
}

}  // namespace

// Keeps the best so far in a heap with the worst on top. Most blocks hold nothing better.
void select_best(std::span<const float> scores, size_t k, std::vector<Recommendation>& best,
                 const std::vector<bool>& allowed) {
  const auto place = [](Recommendation r) { return std::pair(-r.score, r.item); };
  best.clear();
  float bar = kImpossible;
  for (size_t begin = 0; begin < scores.size(); begin += kBlock) {
    const size_t end = std::min(begin + kBlock, scores.size());
    if (end - begin == kBlock && !any_above(scores.subspan(begin, kBlock), bar)) continue;
    for (size_t item = begin; item < end; ++item) {
      if (scores[item] <= bar || (!allowed.empty() && !allowed[item])) continue;
      if (std::isnan(scores[item])) throw NotFinite("a score is not finite; train the model again");
      if (best.size() == k) {
        std::ranges::pop_heap(best, {}, place);
        best.pop_back();
      }
      best.push_back({static_cast<int32_t>(item), scores[item]});
      std::ranges::push_heap(best, {}, place);
      if (best.size() == k) bar = best.front().score;
    }
  }
  std::ranges::sort_heap(best, {}, place);
}

}  // namespace hyperclr
