// The best items of a row of scores.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "include/hyperclr/lists.h"

namespace hyperclr {

// Up to k items, as kernels/ranking/select_best.h chooses them; k is at least 1.
void select_best(std::span<const float> scores, size_t k, std::vector<Recommendation>& best,
                 const std::vector<bool>& allowed = {});

}  // namespace hyperclr
