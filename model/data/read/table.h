// The start of a table in any format: its header and its first rows, as text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/read/options.h"
#include "model/data/read/origin.h"

namespace hyperclr {

// One row. Columns count from 0.
using Cells = std::vector<std::string_view>;

struct LogTable {
  using Row = std::vector<std::string>;

  Format format = Format::csv;
  std::string_view separator;  // of CSV
  int64_t first_line = 0;      // of CSV: the header's, or the data's if there is none
  Row header;                  // empty if there is none
  size_t bare_width = 0;       // if there is none
  std::vector<Row> sample;     // the first rows of data

  size_t width() const { return header.empty() ? bare_width : header.size(); }
  std::string_view name(size_t column) const;
  std::vector<size_t> all_columns() const;

  // The columns that an option means by a name or a number.
  std::vector<size_t> find(std::string_view wanted) const;

  // How an option would mean the column and no other: its name, or failing that its number.
  std::string label(size_t column) const;

  // For a message.
  std::string listed(std::span<const size_t> columns) const;
  std::string listed() const { return listed(all_columns()); }

  // Whether more than half of the column's filled cells in the sample pass.
  bool mostly(size_t column, bool (*test)(std::string_view)) const;
};

// Fails if a table has too many columns.
void check_width(const Origin& origin, size_t columns);

// The column that an option gives by number.
std::optional<size_t> column_number(std::string_view wanted);

}  // namespace hyperclr
