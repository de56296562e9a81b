#include "model/data/read/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/limits.h"

namespace hyperclr {

std::string_view LogTable::name(size_t column) const {
  return header.empty() ? std::string_view() : header[column];
}

std::vector<size_t> LogTable::find(std::string_view wanted) const {
  const auto number = column_number(wanted);
  if (number && *number < width()) return {*number};
  return columns_called(header, wanted);
}

std::string LogTable::label(size_t column) const {
  const std::string_view text = name(column);
  const bool usable = is_printable(text) && text == trimmed(text) && text != "none" &&
                      text.find_first_of("+,=") == std::string_view::npos &&
                      find(text) == std::vector{column};
  return usable ? std::string(text) : std::to_string(column + 1);
}

std::string LogTable::listed(std::span<const size_t> columns) const {
  constexpr size_t kMaxListed = 12;
  std::string list;
  for (const size_t column : columns.first(std::min(columns.size(), kMaxListed))) {
    if (!list.empty()) list += ", ";
    list += name(column).empty() ? std::to_string(column + 1) : excerpt(name(column));
  }
  return columns.size() > kMaxListed ? list + ", ..." : list;
}

std::vector<size_t> LogTable::all_columns() const {
  std::vector<size_t> all(width());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool LogTable::mostly(size_t column, bool (*test)(std::string_view)) const {
  int balance = 0;
  for (const Row& row : sample) {
    if (column < row.size() && !row[column].empty()) balance += test(row[column]) ? 1 : -1;
  }
  return balance > 0;
}

void check_width(const Origin& origin, size_t columns) {
  if (columns <= kMaxColumns) return;
  origin.fail(fmt::format("it has more than the limit of {} columns; export fewer", kMaxColumns));
}

std::optional<size_t> column_number(std::string_view wanted) {
  size_t number = 0;
  if (!std::ranges::all_of(wanted, is_digit)) return std::nullopt;
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);  // leaves 0 on failure
  if (number == 0) return std::nullopt;
  return number - 1;
}

}  // namespace hyperclr
