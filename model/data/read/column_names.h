// What the names in a header, and some values below them, mean.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

enum class ColumnRole { user, item, time };

// The role's key in --columns.
std::string_view key_of(ColumnRole role);

// Whether the name is a usual one for the role, ignoring case and punctuation.
bool is_name_for(ColumnRole role, std::string_view name);

// Whether the name hints at a time that need not be the event's, as ship_date does.
bool hints_at_time(std::string_view name);

// The columns with just this name or, failing that, with it apart from case and punctuation.
std::vector<size_t> columns_called(std::span<const std::string> header, std::string_view wanted);

// The columns with a usual name for the role.
std::vector<size_t> usual_columns(std::span<const std::string> header, ColumnRole role);

// Such as "event_type", and below it "view" or "purchase".
bool is_name_for_event_type(std::string_view name);
bool is_event_type(std::string_view value);

// What shops write for a user they do not know, such as "guest".
bool is_placeholder_user(std::string_view id);

}  // namespace hyperclr
