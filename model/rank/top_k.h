// The best items of a row of scores.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "include/hyperclr/lists.h"

namespace hyperclr {

// Fills `best` with up to k items, best first; k is at least 1. Equal scores go by item number.
// Items that score kImpossible are left out, and so are those that `allowed`, if given, denies.
void select_best(std::span<const float> scores, size_t k, std::vector<Recommendation>& best,
                 const std::vector<bool>& allowed = {});

}  // namespace hyperclr
