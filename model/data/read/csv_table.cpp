#include "model/data/read/csv_table.h"

#include <algorithm>
#include <span>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/limits.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

using Row = LogTable::Row;

size_t filled_cells(const Row& row) { return row.size() - std::ranges::count(row, ""); }

// The opening of a file as one separator splits it.
struct Split {
  std::string_view separator;
  std::vector<Row> rows;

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

std::vector<Split> splits_of(const TextFile& file) {
  std::vector<Split> splits;
  for (const auto separator : kSeparators) {
    splits.push_back({separator, split_opening(file, separator)});
  }
  return splits;
}

LogTable table_at(const Split& split, size_t first, bool headed) {
  LogTable table{.separator = split.separator, .first_line = static_cast<int64_t>(first + 1)};
  if (headed) table.header = split.rows[first++];
  for (const Row& row : std::span(split.rows).subspan(first)) {
    if (filled_cells(row) > 0 && row != table.header) table.sample.push_back(row);
  }
  return table;
}

// How many of the user, the item and the time the row names.
int named_roles(const Row& row, const ReadOptions& options) {
  const auto names = [&](ColumnRole role, std::string Columns::* key) {
    const auto has = [&](const Columns& columns) {
      return !column_number(columns.*key) && !columns_called(row, columns.*key).empty();
    };
    const bool found = has(options.columns) || !usual_columns(row, role).empty() ||
                       std::ranges::any_of(options.precedent.layouts, has, &Layout::columns);
    return found ? 1 : 0;
  };
  if (filled_cells(row) < 2) return 0;
  return names(ColumnRole::user, &Columns::user) + names(ColumnRole::item, &Columns::item) +
         names(ColumnRole::time, &Columns::time);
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

// Whether the line would be a row of the table if quotes were mere characters.
bool is_row_without_quotes(std::string_view line, const LogTable& table) {
  return std::cmp_equal(std::ranges::count(line, table.separator.front()) + 1, table.width());
}

bool share_time_column(std::string_view first, std::string_view second, const LogTable& table) {
  CsvParser parser(table.separator);
  const Cells above = parser.split(first);
  const auto differ = [](auto a, auto b) { return !looks_like_time(a) || !looks_like_time(b); };
  return !std::ranges::equal(above, parser.split(second), differ);
}

std::string with_hint(std::string_view problem, std::string_view line) {
  if (line.find("\\\"") == std::string_view::npos) return std::string(problem);
  return std::string(problem) +
         ". The line escapes a quote with a backslash, which CSV does not know; in Spark, write "
         "with option(\"escape\", '\"')";
}

}  // namespace

std::vector<Row> split_opening(const TextFile& file, std::string_view separator) {
  const auto& lines = file.opening();
  std::vector<Row> rows(lines.size());
  for (size_t first = 0; first < lines.size(); ++first) {
    try {
      CsvParser parser(separator);
      size_t last = first;
      // Each line could open a quote that reaches a huge last one, which would be parsed each time.
      while (!parser.feed(lines[last])) {
        ++last;
        if (last == lines.size() || lines[last].size() > kOpeningBytes) break;
      }
      if (parser.inside_quotes()) continue;
      rows[first].assign(parser.cells().begin(), parser.cells().end());
      first = last;
    } catch (const BadRow&) {
      continue;
    }
  }
  return rows;
}

// The first row that names two roles or more, unless a later one names all three.
std::optional<LogTable> table_by_names(const TextFile& file, const ReadOptions& options) {
  const auto splits = splits_of(file);
  std::optional<LogTable> table;
  const Split* chosen = nullptr;
  int most = 1;
  for (size_t line = 0; line < splits.front().rows.size() && most < 3; ++line) {
    for (const Split& split : splits) {
      // A row that fits the table is data, whatever another separator would make of its ids.
      if (table && &split != chosen && chosen->rows[line].size() == table->width() &&
          std::cmp_greater_equal(line, table->first_line)) {
        continue;
      }
      const Row& row = split.rows[line];
      const int named = named_roles(row, options);
      // An event may hold words such as "customer" and "book", but it has a time beside them.
      if (named > most && (named == 3 || std::ranges::none_of(row, looks_like_time))) {
        most = named;
        chosen = &split;
        table = table_at(split, line, true);
      }
    }
  }
  return table;
}

std::optional<LogTable> table_by_shape(const TextFile& file, const ReadOptions& options) {
  const auto splits = splits_of(file);
  const Split& split = *std::ranges::max_element(splits, {}, &Split::regularity);
  const size_t width = split.regularity().second;
  if (width == 0) return std::nullopt;

  for (size_t line = 0; line < split.rows.size(); ++line) {
    const Row& row = split.rows[line];
    if (row.size() != width || filled_cells(row) < 2) continue;
    LogTable table = table_at(split, line, true);
    if (heads(row, table.sample)) return table;
    if (named_roles(row, options) > 0 && !std::ranges::any_of(row, has_digit)) return table;
    break;
  }
  // With no header to mark the start, every line must be data, but for Excel's hint.
  const bool has_hint = file.opening().front() == "sep=" + std::string(split.separator);
  LogTable table = table_at(split, has_hint ? 1 : 0, false);
  if (table.sample.empty()) return std::nullopt;
  table.bare_width = width;
  return table;
}

// Many programs write tab-separated text with no quoting at all. So there a quote is a mere
// character if it would break a whole row, or swallow the next.
void for_each_csv_row(TextFile& file, const LogTable& table, BadRows& bad_rows,
                      const std::function<void(const Cells&, int64_t)>& add) {
  while (file.line() + 1 < table.first_line) file.next_line();
  const bool by_tabs = table.separator == "\t";
  CsvParser parser(table.separator);
  int64_t row_line = 0;
  std::string open_line;  // the first of a row that spans lines
  int64_t spanned = 0;    // its further lines that are not blank
  const auto add_without_quotes = [&] {
    parser.reset();
    try {
      add(parser.split(open_line), row_line);
    } catch (const BadRow& fault) {
      bad_rows.add(row_line, fault.what());
    }
  };
  while (const auto line = file.next_line()) {
    if (parser.inside_quotes() && is_row_without_quotes(*line, table) &&
        (spanned > 0 || is_row_without_quotes(open_line, table))) {
      if (by_tabs && spanned == 0) {
        add_without_quotes();
      } else if (open_line.size() <= kMaxIdBytes && share_time_column(open_line, *line, table)) {
        file.fail(row_line, with_hint("a quote swallows the rows below it; close it, and write a "
                                      "quote within a cell as \"\"",
                                      open_line));
      }
    }
    const bool starts_row = !parser.inside_quotes();
    if (starts_row) row_line = file.line();
    spanned = starts_row ? 0 : spanned + (trimmed(*line).empty() ? 0 : 1);
    try {
      if (!parser.feed(*line)) {
        if (starts_row) open_line = *line;
        continue;
      }
      const bool broken_by_quotes = by_tabs && starts_row &&
                                    parser.cells().size() != table.width() &&
                                    is_row_without_quotes(*line, table);
      add(broken_by_quotes ? parser.split(*line) : parser.cells(), row_line);
    } catch (const BadRow& fault) {
      const std::string problem = with_hint(fault.what(), starts_row ? *line : open_line);
      // An open quote has swallowed an unknown number of rows, so it is never skipped.
      if (parser.inside_quotes() && !starts_row) file.fail(row_line, problem);
      bad_rows.add(row_line, problem);
      parser.reset();
    }
  }
  if (!parser.inside_quotes()) return;
  if (by_tabs && spanned == 0 && is_row_without_quotes(open_line, table))
    return add_without_quotes();
  file.fail(row_line, with_hint("a quote is never closed; close it", open_line));
}

}  // namespace hyperclr
