// Finds the table at the start of a CSV file: its separator, its header and its first rows.
#pragma once

#include <optional>

#include "model/data/read/bad_rows.h"
#include "model/data/read/csv_parser.h"
#include "model/data/read/table.h"
#include "model/data/read/text_file.h"

namespace hyperclr {

// Where two fit equally, the earlier wins: cells often hold commas, and seldom tabs.
constexpr std::string_view kSeparators[] = {"\t", ";", ",", "::", "|"};

// The opening of a file as a separator splits it: a row for each line, and an empty one where no
// row starts. A row that is broken under this separator is left out, so an odd title hides nothing.
std::vector<LogTable::Row> split_opening(const TextFile& file, std::string_view separator);

// The table below a header that names two of the user, the item and the time, by usual names or
// by those in the options.
std::optional<LogTable> table_by_names(const TextFile& file, const ReadOptions& options);

// The table that the rows' widths suggest, which may have no header.
std::optional<LogTable> table_by_shape(const TextFile& file, const ReadOptions& options);

// Calls add(cells, line) for each row from the table's first line on. It may throw BadRow.
template <class Add>
void for_each_csv_row(TextFile& file, const LogTable& table, BadRows& bad_rows, Add add) {
  while (file.line() + 1 < table.first_line) file.next_line();
  CsvParser parser(table.separator);
  int64_t row_line = 0;
  while (const auto line = file.next_line()) {
    if (!parser.inside_quotes()) row_line = file.line();
    try {
      if (parser.feed(*line)) add(parser.cells(), row_line);
    } catch (const BadRow& fault) {
      // An open quote has swallowed an unknown number of rows, so it is never skipped.
      if (parser.inside_quotes() && row_line != file.line()) file.fail(row_line, fault.what());
      bad_rows.add(row_line, fault.what());
      parser.reset();
    }
  }
  if (parser.inside_quotes()) file.fail(row_line, "a quote is never closed; close it");
}

}  // namespace hyperclr
