#include "model/data/read/text_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

constexpr unsigned kBlockBytes = 1 << 17;

}  // namespace

TextFile::TextFile(RawFile& file) : Origin(file.origin()), input_(unpack(file)) {
  for (size_t bytes = 0; bytes < kOpeningBytes && opening_.size() < kOpeningLines;) {
    const auto text = read_line();
    if (!text) break;
    bytes += opening_.emplace_back(*text).size();
  }
}

std::optional<std::string_view> TextFile::next_line() {
  if (std::cmp_less(line_, opening_.size())) return opening_[line_++];
  const auto text = read_line();
  line_ = lines_read_;
  return text;
}

std::string_view TextFile::first_text() const {
  for (const std::string& text : opening_) {
    if (!trimmed(text).empty()) return trimmed(text);
  }
  return {};
}

std::optional<std::string_view> TextFile::read_line() {
  if (consumed_ == buffer_.size() && !read_block()) return std::nullopt;
  if (std::exchange(after_cr_, false) && buffer_[consumed_] == '\n') {
    ++consumed_;
    return read_line();
  }
  ++lines_read_;

  size_t length = 0;
  do {
    length += std::strcspn(buffer_.c_str() + consumed_ + length, "\r\n");  // or to a zero byte
    if (length > kMaxLineBytes) {
      fail(lines_read_, fmt::format("the line is longer than the limit of {} MiB; check that this "
                                    "is a log, with an event or a user on each line",
                                    kMaxLineBytes >> 20));
    }
  } while (consumed_ + length == buffer_.size() && read_block());

  std::string_view text(buffer_.data() + consumed_, length);
  consumed_ += length;
  if (consumed_ < buffer_.size()) {
    const char end = buffer_[consumed_++];
    if (end == '\0') {
      fail(lines_read_,
           "a zero byte shows that this is not UTF-8 text; save the log as UTF-8 (not UTF-16 or a "
           "workbook), plain or in one gzip, zstd or zip archive");
    }
    after_cr_ = end == '\r';
  }
  // Joining files leaves marks on later lines too.
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

// Drops what has been consumed and appends more. False at the end of the file.
bool TextFile::read_block() {
  buffer_.erase(0, std::exchange(consumed_, 0));
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kBlockBytes);
  const size_t count = input_->read(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + count);
  return count > 0;
}

}  // namespace hyperclr
