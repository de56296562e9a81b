// What the names in a header, and some values below them, mean.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

enum class ColumnRole { user, item, time, type, basket, quantity };

// The role's key in --columns.
std::string_view key_of(ColumnRole role);

// Whether the name is a usual one for the role, ignoring case and punctuation.
bool is_name_for(ColumnRole role, std::string_view name);

// Whether the name hints at a time that need not be the event's, as ship_date does.
bool hints_at_time(std::string_view name);

// The columns with just this name or, failing that, with it apart from case and punctuation.
std::vector<size_t> columns_called(std::span<const std::string> header, std::string_view wanted);

// The columns that name a device or a session, and so are the user if no other is.
std::vector<size_t> visit_columns(std::span<const std::string> header);

// The columns with a usual name for the role.
std::vector<size_t> usual_columns(std::span<const std::string> header, ColumnRole role);

// The column, and those whose names differ from its name only in a number.
std::vector<size_t> numbered_like(std::span<const std::string> header, size_t column);

// Such as "Product 1 id", and such as "product_ids".
bool hints_at_items(std::string_view name);
bool is_plural(std::string_view name);

// The column with the order's number, and whether a name is of one line of an order.
std::optional<size_t> order_column(std::span<const std::string> header);
bool describes_order_line(std::string_view name);

// Such as "view" or "purchase", and such as "refund".
bool is_event_type(std::string_view value);
bool is_return(std::string_view type);

// A word that could be an id, but often stands for an unknown one, such as "guest" or "nan".
bool is_placeholder(std::string_view id);

}  // namespace hyperclr
