// What the names in a header mean.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

enum class Role { user, item, time };

// The role's key in --columns.
std::string_view key_of(Role role);

// Whether the name is a usual one for the role, ignoring case and punctuation.
bool is_name_for(Role role, std::string_view name);

// Whether the name hints at a time that need not be the event's, as ship_date does.
bool hints_at_time(std::string_view name);

// The columns that are called `wanted` or, if that is empty, have a usual name for the role.
std::vector<size_t> find_columns(std::span<const std::string> header, Role role,
                                 std::string_view wanted);

}  // namespace hyperclr
