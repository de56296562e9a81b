// The lines of a file, streamed, in UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/data/read/input.h"

namespace hyperclr {

class TextFile : public Origin {
 public:
  // `encoding` is as iconv names it, or empty for UTF-8. A byte-order mark overrides it.
  TextFile(RawFile& file, const std::string& encoding);

  // The next line, without its LF, CRLF or CR and without a byte-order mark. It lasts until the
  // next call.
  std::optional<std::string_view> next_line();

  // A copy of the first lines, to judge the layout by. next_line() yields them too.
  const std::vector<std::string>& opening() const { return opening_; }

  // The first of them that is not blank, trimmed, or an empty text.
  std::string_view first_text() const;

  // The number of the line last returned, from 1.
  int64_t line() const { return line_; }

 private:
  std::optional<std::string_view> read_line();
  bool read_block();
  void decode(size_t from, bool at_end);

  std::unique_ptr<Input> input_;
  std::string encoding_;
  std::shared_ptr<void> decoder_;  // an iconv_t, or null for UTF-8
  std::string undecoded_;          // the start of a character that the next block ends
  std::string buffer_;
  size_t consumed_ = 0;    // bytes of the buffer
  bool after_cr_ = false;  // an LF that comes next ends no line
  std::vector<std::string> opening_;
  int64_t lines_read_ = 0;  // ahead of line_ within the opening
  int64_t line_ = 0;
};

}  // namespace hyperclr
