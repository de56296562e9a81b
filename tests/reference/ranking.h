// From logits to scores and ranks.
#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// softmax(logits) + prior_weight Σ_age 0.4 × 0.6^age × prior[the item of that age], a row for each
// history, whose newest item is last. With the filter on, its items are ruled out, before and
// after.
Dense final_scores(const Dense& logits, const Lists& histories, bool filter_seen,
                   const Dense& prior, double prior_weight);

// From 1. A tie counts against the target, which is skipped if it is among its rivals.
int rank(const double* scores, int target, const Integers& rivals);

}  // namespace hyperclr::reference
