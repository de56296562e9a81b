// Relates the numbers of two logs through their ids.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/data/read/id_table.h"

namespace hyperclr {

// For each of `ids`, its place in `known`, or kAbsent.
std::vector<int32_t> places_in(std::span<const std::string> known,
                               std::span<const std::string> ids);

}  // namespace hyperclr
