#include "model/data/log/csv_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "model/data/log/column_names.h"
#include "model/data/log/csv_parser.h"
#include "model/data/log/time_column.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

using Row = CsvTable::Row;

// Where two fit equally, the earlier wins: cells often hold commas, and seldom tabs.
constexpr char kSeparators[] = {'\t', ';', ','};

size_t filled_cells(const Row& row) { return row.size() - std::ranges::count(row, ""); }

// The opening of a file as one separator splits it.
struct Split {
  char separator;
  std::vector<Row> rows;  // one for each line, and empty where no row starts

  // The commonest width above one, and the number of rows that have it.
  std::pair<ptrdiff_t, size_t> regularity() const {
    std::pair<ptrdiff_t, size_t> best{0, 0};
    for (const Row& row : rows) {
      if (row.size() < 2) continue;
      best = std::max(best, {std::ranges::count(rows, row.size(), &Row::size), row.size()});
    }
    return best;
  }
};

// A row that is broken under this separator is left out, so an odd title hides nothing below it.
Split split_opening(const TextFile& file, char separator) {
  const auto& lines = file.opening();
  Split split{separator, std::vector<Row>(lines.size())};
  for (size_t first = 0; first < lines.size(); ++first) {
    try {
      CsvParser parser(separator);
      size_t last = first;
      while (last < lines.size() && !parser.feed(lines[last])) ++last;
      if (last == lines.size()) continue;
      split.rows[first].assign(parser.cells().begin(), parser.cells().end());
      first = last;
    } catch (const BadRow&) {
      continue;
    }
  }
  return split;
}

CsvTable table_at(const Split& split, size_t first, bool headed) {
  CsvTable table{.separator = split.separator, .first_line = static_cast<int64_t>(first + 1)};
  if (headed) table.header = split.rows[first++];
  for (const Row& row : std::span(split.rows).subspan(first)) {
    if (filled_cells(row) > 0 && row != table.header) table.sample.push_back(row);
  }
  return table;
}

// How many of the user, the item and the time the row names.
int named_roles(const Row& row, const Columns& columns) {
  const auto names = [&](Role role, std::string_view wanted) {
    const bool by_name = !column_number(wanted) && !find_columns(row, role, wanted).empty();
    return by_name || !find_columns(row, role, "").empty() ? 1 : 0;
  };
  if (filled_cells(row) < 2) return 0;
  return names(Role::user, columns.user) + names(Role::item, columns.item) +
         names(Role::time, columns.time);
}

// The first row that names two roles or more, unless a later one names all three.
std::optional<CsvTable> table_by_names(std::span<const Split> splits, const Columns& columns) {
  std::optional<CsvTable> table;
  int most = 1;
  for (size_t line = 0; line < splits.front().rows.size() && most < 3; ++line) {
    for (const Split& split : splits) {
      const Row& row = split.rows[line];
      const int named = named_roles(row, columns);
      // An event may hold words such as "customer" and "book", but it has a time beside them.
      if (named > most && (named == 3 || std::ranges::none_of(row, looks_like_time))) {
        most = named;
        table = table_at(split, line, true);
      }
    }
  }
  return table;
}

// A header of unknown names shows by words that stand above numbers.
bool heads(const Row& row, std::span<const Row> below) {
  const auto is_value = [](std::string_view cell) {
    return looks_like_time(cell) || (has_digit(cell) && std::ranges::none_of(cell, is_letter));
  };
  if (std::ranges::any_of(row, is_value)) return false;
  for (size_t column = 0; column < row.size(); ++column) {
    const auto holds_digit = [&](const Row& other) {
      return column < other.size() && has_digit(other[column]);
    };
    if (!row[column].empty() && !has_digit(row[column]) && !below.empty() &&
        std::ranges::all_of(below, holds_digit)) {
      return true;
    }
  }
  return false;
}

std::optional<CsvTable> table_by_shape(std::span<const Split> splits, const Columns& columns) {
  const Split& split = *std::ranges::max_element(splits, {}, &Split::regularity);
  const size_t width = split.regularity().second;
  if (width == 0) return std::nullopt;

  for (size_t line = 0; line < split.rows.size(); ++line) {
    const Row& row = split.rows[line];
    if (row.size() != width || filled_cells(row) < 2) continue;
    CsvTable table = table_at(split, line, true);
    if (heads(row, table.sample)) return table;
    if (named_roles(row, columns) > 0 && !std::ranges::any_of(row, has_digit)) return table;
    break;
  }
  // With no header to mark the start, every line must be data.
  CsvTable table = table_at(split, 0, false);
  if (table.sample.empty()) return std::nullopt;
  return table;
}

[[noreturn]] void fail_without_header(const TextFile& file, bool has_separator) {
  const auto is_filled = [](std::string_view line) { return !trimmed(line).empty(); };
  const auto first = std::ranges::find_if(file.opening(), is_filled);
  if (first == file.opening().end()) file.fail("it holds no events; check the path");
  if (trimmed(*first).starts_with('{')) file.fail("it holds JSON; convert it to CSV");

  constexpr std::string_view kByNumber =
      "--format csv --columns user=N,item=N,time=N, counting from 1, for columns parted by "
      "commas, semicolons or tabs";
  constexpr std::string_view kWords =
      "--format pairs if each line is 'user item', --format lines if it is 'user item item ...'";
  const bool punctuated = has_separator && first->find_first_of(",;") != std::string::npos;
  file.fail(fmt::format(
      "no header names the user and the item (the file starts {}); give {}", excerpt(*first),
      punctuated ? std::string(kByNumber) : fmt::format("{}, or {}", kWords, kByNumber)));
}

}  // namespace

std::optional<size_t> column_number(std::string_view wanted) {
  size_t number = 0;
  if (!std::ranges::all_of(wanted, is_digit)) return std::nullopt;
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);  // leaves 0 on failure
  if (number == 0) return std::nullopt;
  return number - 1;
}

CsvTable find_table(const TextFile& file, const Columns& columns) {
  std::vector<Split> splits;
  for (const char separator : kSeparators) splits.push_back(split_opening(file, separator));

  auto table = table_by_names(splits, columns);
  if (!table) table = table_by_shape(splits, columns);
  const bool numbered = column_number(columns.user) && column_number(columns.item);
  if (!table || (table->header.empty() && !numbered)) fail_without_header(file, table.has_value());
  return *table;
}

}  // namespace hyperclr
