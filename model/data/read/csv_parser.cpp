#include "model/data/read/csv_parser.h"

#include <fmt/core.h>

#include <new>

#include "model/base/text.h"
#include "model/data/read/limits.h"
#include "model/data/read/origin.h"

namespace hyperclr {

namespace {

void check_row_width(size_t cells) {
  if (cells <= kMaxColumns) return;
  throw BadRow(fmt::format("the row has more than the limit of {} columns; export fewer of them",
                           kMaxColumns));
}

}  // namespace

CsvParser::CsvParser(std::string_view separator) : separator_(separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator.front());
  csv_set_blk_size(&parser_, 1 << 16);
}

CsvParser::~CsvParser() { csv_free(&parser_); }

void CsvParser::reset() {
  csv_set_opts(&parser_, 0);
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  complete_ = true;
}

bool CsvParser::feed(std::string_view line) {
  if (complete_ && (separator_.size() > 1 || line.find('"') == std::string_view::npos)) {
    split(line);
    return true;
  }
  // A stray quote, as in 12" vinyl, is harmless within a line. Across lines it swallows rows.
  csv_set_opts(&parser_, CSV_REPALL_NL | (complete_ ? 0 : CSV_STRICT));
  if (complete_) {
    complete_ = false;
    row_bytes_ = 0;
    text_.clear();
    ends_.clear();
  }
  row_bytes_ += line.size() + 1;
  if (row_bytes_ > kMaxLineBytes + 1) {
    throw BadRow(fmt::format("a quote is still open after the limit of {} MiB a row; close it",
                             kMaxLineBytes >> 20));
  }
  parse(line);
  parse("\n");
  check_row_width(ends_.size());
  if (!complete_) return false;

  cells_.clear();
  size_t begin = 0;
  for (const size_t end : ends_) {
    cells_.emplace_back(text_.data() + begin, end - begin);
    begin = end;
  }
  return true;
}

// Most rows have no quotes, and need neither libcsv's state machine nor its copies.
const Cells& CsvParser::split(std::string_view line) {
  cells_.clear();
  if (line.empty()) return cells_;
  for (size_t end = 0; end != std::string_view::npos;) {
    end = separator_.size() == 1 ? line.find(separator_.front()) : line.find(separator_);
    cells_.push_back(trimmed(line.substr(0, end)));
    check_row_width(cells_.size());
    if (end != std::string_view::npos) line.remove_prefix(end + separator_.size());
  }
  return cells_;
}

void CsvParser::parse(std::string_view bytes) {
  const auto end_cell = [](void* cell, size_t size, void* context) {
    auto& self = *static_cast<CsvParser*>(context);
    if (self.ends_.size() > kMaxColumns) return;
    const auto* begin = static_cast<const char*>(cell);
    self.text_.insert(self.text_.end(), begin, begin + size);
    self.ends_.push_back(self.text_.size());
  };
  const auto end_row = [](int /*terminator*/, void* context) {
    static_cast<CsvParser*>(context)->complete_ = true;
  };
  if (csv_parse(&parser_, bytes.data(), bytes.size(), end_cell, end_row, this) == bytes.size()) {
    return;
  }
  if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
  throw BadRow("a quote is not closed; close it, and write a quote within a cell as \"\"");
}

}  // namespace hyperclr
