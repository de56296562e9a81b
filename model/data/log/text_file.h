// The lines of a file, plain or gzip, streamed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace hyperclr {

// A fault in one row, from code that does not know where the row stands. The reader adds that.
struct BadRow : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  // The next line, without its LF, CRLF or CR and without a byte-order mark. It lasts until the
  // next call.
  std::optional<std::string_view> next_line();

  // A copy of the first lines, to judge the layout by. next_line() yields them too.
  const std::vector<std::string>& opening() const { return opening_; }

  // The path, fit for a message.
  const std::string& name() const { return name_; }

  // The number of the line last returned, from 1.
  int64_t line() const { return line_; }

  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void fail(int64_t line, std::string_view problem) const;

 private:
  std::optional<std::string_view> read_line();
  bool read_block();

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  size_t consumed_ = 0;    // bytes of the buffer
  bool after_cr_ = false;  // an LF that comes next ends no line
  std::vector<std::string> opening_;
  int64_t lines_read_ = 0;  // ahead of line_ within the opening
  int64_t line_ = 0;
};

}  // namespace hyperclr
