#include "tests/reference/ranking.h"

#include <cmath>

#include "tests/reference/layers.h"

namespace hyperclr::reference {

Dense final_scores(const Dense& logits, const Lists& histories, bool filter_seen,
                   const Dense& prior, double prior_weight) {
  Dense filter(logits.rows, logits.width);
  Dense recency(logits.rows, logits.width);
  for (int r = 0; r < logits.rows; ++r) {
    auto age = static_cast<int>(histories[r].size());
    for (const int item : histories[r]) {
      recency[r][item] += 0.4 * std::pow(0.6, --age);
      if (filter_seen) filter[r][item] = kRuledOut;
    }
  }
  return softmax(logits + filter) + prior_weight * product(recency, prior) + filter;
}

int rank(const double* scores, int target, const Integers& rivals) {
  int place = 1;
  for (const int rival : rivals) {
    if (rival != target && scores[rival] >= scores[target]) ++place;
  }
  return place;
}

}  // namespace hyperclr::reference
