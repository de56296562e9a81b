#include "model/data/read/text_file.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

constexpr unsigned kBlockBytes = 1 << 17;

std::shared_ptr<void> open_decoder(const std::string& encoding) {
  iconv_t decoder = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(decoder) != -1) return {decoder, iconv_close};
  throw UsageError(
      phrase("`encoding` cannot take {}; give a name that iconv -l lists, such as cp1252",
             excerpt(encoding)));
}

}  // namespace

TextFile::TextFile(RawFile& file, const std::string& encoding)
    : Origin(file.origin()), input_(unpack(file)), encoding_(encoding) {
  while (buffer_.size() < kByteOrderMark.size() && read_block()) continue;
  if (buffer_.starts_with(kByteOrderMark)) encoding_.clear();
  if (buffer_.starts_with("\xff\xfe") || buffer_.starts_with("\xfe\xff")) encoding_ = "UTF-16";
  if (!encoding_.empty()) {
    decoder_ = open_decoder(encoding_);
    decode(0, /*at_end=*/false);
  }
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
           phrase("a zero byte shows that this is not UTF-8 text; give its `encoding`, such as "
                  "utf-16le, or save it as CSV, plain or in one gzip, zstd or zip archive"));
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
  if (decoder_) decode(kept, /*at_end=*/count == 0);
  return count > 0 && (buffer_.size() > kept || read_block());
}

// Turns the buffer's bytes from `from` on into UTF-8.
void TextFile::decode(size_t from, bool at_end) {
  constexpr size_t kMostGrowth = 4;
  undecoded_.append(buffer_, from);
  buffer_.resize(from + kMostGrowth * undecoded_.size());
  char* in = undecoded_.data();
  char* out = buffer_.data() + from;
  size_t in_left = undecoded_.size();
  size_t out_left = buffer_.size() - from;
  iconv(decoder_.get(), &in, &in_left, &out, &out_left);
  const bool invalid = in_left > 0 && (at_end || errno != EINVAL);
  buffer_.resize(buffer_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
  if (!invalid) return;
  fail(std::max<int64_t>(lines_read_, 1) + std::ranges::count(buffer_, '\n'),
       phrase("the text is not {}; give the file's own `encoding`", excerpt(encoding_)));
}

}  // namespace hyperclr
