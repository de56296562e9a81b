// The control groups that limit this process, in versions 1 and 2.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace hyperclr::cpu {

// The folders of its groups that may hold the files of a controller, such as "memory". A group is
// bound by all above it too, so those are among them.
std::vector<std::filesystem::path> control_groups(std::string_view controller,
                                                  const std::filesystem::path& root = "/");

// The cores' worth of time that they allow, rounded up.
std::optional<int64_t> quota_of_cores(const std::filesystem::path& root = "/");

}  // namespace hyperclr::cpu
