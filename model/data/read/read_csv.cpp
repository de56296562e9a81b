#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/csv_table.h"
#include "model/data/read/formats.h"
#include "model/data/read/table_reader.h"

namespace hyperclr {
namespace {

template <class Row>
size_t width_without_padding(const Row& row) {
  size_t width = row.size();
  while (width > 0 && row[width - 1].empty()) --width;
  return width;
}

// Rows are as wide as the header, but some programs end only it, or only them, with a separator.
size_t other_allowed_width(const LogTable& table, size_t last_needed) {
  if (table.header.empty() || table.sample.empty()) return table.width();
  const size_t width = table.sample.front().size();
  const auto only_padding_differs = [&](const LogTable::Row& row) {
    return row.size() == width && width_without_padding(row) <= table.width();
  };
  const bool allowed = width > last_needed && width >= width_without_padding(table.header) &&
                       std::ranges::all_of(table.sample, only_padding_differs);
  return allowed ? width : table.width();
}

}  // namespace

void read_csv(TextFile& file, const LogTable& table, Reading& reading) {
  TableReader reader(file, table, reading);
  const size_t other_width = other_allowed_width(table, reader.used_columns().back());
  if (table.first_line > 1 && !table.header.empty()) {
    reading.note(fmt::format("{}: the header is line {}; what stands above it is skipped.",
                             file.name, table.first_line));
  }
  for_each_csv_row(file, table, reader.bad_rows(), [&](const Cells& cells, int64_t line) {
    // Joining files repeats the header.
    if (width_without_padding(cells) == 0 || std::ranges::equal(cells, table.header)) return;
    if (cells.size() != table.width() && cells.size() != other_width) {
      throw BadRow(
          fmt::format("expected {} columns, found {}; complete or remove the row, and put quotes "
                      "around a cell that holds {}",
                      table.width(), cells.size(), excerpt(table.separator)));
    }
    reader.add(cells, line);
  });
  std::move(reader).finish();
}

}  // namespace hyperclr
