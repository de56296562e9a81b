#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/data/log/csv_columns.h"
#include "model/data/log/csv_parser.h"
#include "model/data/log/csv_table.h"
#include "model/data/log/formats.h"
#include "model/data/log/time_column.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

template <class Row>
size_t width_without_padding(const Row& row) {
  size_t width = row.size();
  while (width > 0 && row[width - 1].empty()) --width;
  return width;
}

// Rows are as wide as the header, but some programs end only it, or only them, with a separator.
size_t other_allowed_width(const CsvTable& table, const CsvColumns& columns) {
  if (table.header.empty() || table.sample.empty()) return table.width();
  const size_t width = table.sample.front().size();
  const size_t last_needed = std::max(
      {columns.user, columns.item, columns.time.value_or(0), columns.time_of_day.value_or(0)});
  const auto only_padding_differs = [&](const CsvTable::Row& row) {
    return row.size() == width && width_without_padding(row) <= table.width();
  };
  const bool allowed = width > last_needed && width >= width_without_padding(table.header) &&
                       std::ranges::all_of(table.sample, only_padding_differs);
  return allowed ? width : table.width();
}

// Calls add(cells, line) for each row from the table's first line on.
template <class Add>
void for_each_row(TextFile& file, const CsvTable& table, Add add) {
  while (file.line() + 1 < table.first_line) file.next_line();
  CsvParser parser(table.separator);
  int64_t row_line = 0;
  try {
    while (const auto line = file.next_line()) {
      if (!parser.inside_quotes()) row_line = file.line();
      if (parser.feed(*line)) add(parser.cells(), row_line);
    }
    if (parser.inside_quotes()) throw BadRow("a quote is never closed; close it");
  } catch (const BadRow& fault) {
    file.fail(row_line, fault.what());
  }
}

}  // namespace

void read_csv(TextFile& file, const ReadOptions& options, Events& events, const Note& note) {
  const CsvTable table = find_table(file, options.columns);
  const CsvColumns columns = choose_columns(file, table, options.columns, note);
  const size_t other_width = other_allowed_width(table, columns);
  if (table.first_line > 1) {
    note(fmt::format("{}: the header is line {}; what stands above it is skipped.", file.name(),
                     table.first_line));
  }

  TimeColumn times(file, options.date_order);
  for_each_row(file, table, [&](const Cells& cells, int64_t line) {
    // Joining files repeats the header.
    if (width_without_padding(cells) == 0 || std::ranges::equal(cells, table.header)) return;
    if (cells.size() != table.width() && cells.size() != other_width) {
      throw BadRow(
          fmt::format("expected {} columns, found {}; complete or remove the row, and put quotes "
                      "around a cell that holds {}",
                      table.width(), cells.size(), excerpt({&table.separator, 1})));
    }
    events.add(cells[columns.user], cells[columns.item]);
    if (!columns.time) return;
    const std::string_view time = cells[*columns.time];
    if (columns.time_of_day) {
      times.add(std::string(time).append(" ").append(cells[*columns.time_of_day]), line);
    } else {
      times.add(time, line);
    }
  });
  events.add_times(std::move(times).finish(note));
}

}  // namespace hyperclr
