// The best items of a row of scores.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "include/hyperclr/lists.h"
#include "model/rank/item_set.h"

namespace hyperclr {

// Up to k items, as kernels/ranking/select_best.h chooses them; k is at least 1. It overwrites the
// scores of those that are not allowed.
void select_best(std::span<float> scores, size_t k, std::vector<Recommendation>& best,
                 const ItemSet* allowed = nullptr);

}  // namespace hyperclr
