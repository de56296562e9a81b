// Finds the table at the start of a CSV file: its separator, its header and its first rows.
#pragma once

#include <functional>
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
void for_each_csv_row(TextFile& file, const LogTable& table, BadRows& bad_rows,
                      const std::function<void(const Cells&, int64_t)>& add);

}  // namespace hyperclr
