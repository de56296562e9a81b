#include "model/data/log/text_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "model/data/log/limits.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

constexpr unsigned kBlockBytes = 1 << 17;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string system_failure() {
  return fmt::format("cannot read it: {}; check the path", std::generic_category().message(errno));
}

}  // namespace

// zlib passes plain files through and, unlike libarchive, verifies gzip's checksum.
TextFile::TextFile(const std::filesystem::path& path)
    : name_(escaped(path.string())), file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) fail(system_failure());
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

void TextFile::fail(std::string_view problem) const {
  throw std::runtime_error(fmt::format("{}: {}", name_, problem));
}

void TextFile::fail(int64_t line, std::string_view problem) const {
  throw std::runtime_error(fmt::format("{}, line {}: {}", name_, line, problem));
}

std::optional<std::string_view> TextFile::read_line() {
  if (consumed_ == buffer_.size() && !read_block()) return std::nullopt;
  if (std::exchange(after_cr_, false) && buffer_[consumed_] == '\n') {
    ++consumed_;
    return read_line();
  }
  ++lines_read_;

  const auto ends_line = [](char c) { return c == '\n' || c == '\r' || c == '\0'; };
  size_t length = 0;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(consumed_);
    length = std::find_if(rest.begin() + length, rest.end(), ends_line) - rest.begin();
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
           "a zero byte shows that this is not UTF-8 text; save the log as UTF-8 (not UTF-16, a "
           "workbook or Parquet), plain or gzip");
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
  const int count = gzread(file_.get(), buffer_.data() + kept, kBlockBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail(system_failure());
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK) {
    fail(fmt::format("the gzip archive is {}; download or copy it again",
                     status == Z_BUF_ERROR ? "cut off" : "damaged"));
  }
  buffer_.resize(kept + count);
  return count > 0;
}

}  // namespace hyperclr
