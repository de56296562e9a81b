// Splits lines into rows of cells, through libcsv.
#pragma once

#include <csv.h>

#include <string_view>
#include <vector>

#include "model/data/read/table.h"

namespace hyperclr {

class CsvParser {
 public:
  // The separator is one character, or "::", which knows no quotes. It must outlive the parser.
  explicit CsvParser(std::string_view separator);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser();

  // True if the line completes a row, false if it ends inside quotes. Throws BadRow.
  bool feed(std::string_view line);

  bool inside_quotes() const { return !complete_; }

  // Forgets the row so far, after a fault.
  void reset();

  // The row just completed, without quotes or the spaces outside them. Valid until the next feed.
  const Cells& cells() const { return cells_; }

  // The line's cells if quotes are mere characters. They take the place of cells().
  const Cells& split(std::string_view line);

 private:
  void parse(std::string_view bytes);

  std::string_view separator_;
  csv_parser parser_{};
  bool complete_ = true;
  size_t row_bytes_ = 0;
  std::vector<char> text_;  // the cells, end to end
  std::vector<size_t> ends_;
  Cells cells_;
};

}  // namespace hyperclr
