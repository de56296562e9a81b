// Finds the table at the start of a CSV file: its separator, its header and its first rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/log/read.h"
#include "model/data/log/text_file.h"

namespace hyperclr {

struct CsvTable {
  using Row = std::vector<std::string>;

  char separator = ',';
  int64_t first_line = 1;   // of the header, or of the data if there is none
  Row header;               // empty if there is none
  std::vector<Row> sample;  // the first rows of data

  size_t width() const { return header.empty() ? sample.front().size() : header.size(); }
};

// The column, from 0, that a value of --columns gives by number.
std::optional<size_t> column_number(std::string_view wanted);

// A file without a header needs its columns by number: otherwise this fails, naming the options.
CsvTable find_table(const TextFile& file, const Columns& columns);

}  // namespace hyperclr
