// Relates the numbers of two logs through their ids.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace hyperclr {

inline constexpr int32_t kAbsent = -1;

// For each of `ids`, its place in `known`, or kAbsent.
std::vector<int32_t> places_in(std::span<const std::string> known,
                               std::span<const std::string> ids);

}  // namespace hyperclr
