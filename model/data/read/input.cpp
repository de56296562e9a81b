#include "model/data/read/input.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <system_error>
#include <vector>

#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

std::string system_failure(int error = errno) {
  return fmt::format("cannot read it: {}; check the path", std::generic_category().message(error));
}

class Plain : public Input {
 public:
  explicit Plain(RawFile& file) : file_(file) {}
  size_t read(std::span<char> buffer) override { return file_.read(buffer); }

 private:
  RawFile& file_;
};

// Frames one after another, as joining archives leaves them. The file must end where a frame does.
class Frames : public Unpacker {
 public:
  size_t read(std::span<char> buffer) final {
    size_t written = 0;
    while (written == 0) {
      if (pending_.empty()) pending_ = std::span(packed_).first(file_.read(packed_));
      const bool at_end = pending_.empty();
      if (at_end && between_frames_) return 0;
      const Step step = decode(pending_, buffer);
      pending_ = pending_.subspan(step.taken);
      written = step.written;
      between_frames_ = step.ends_frame;
      if (at_end && written == 0 && !between_frames_) fail("cut off");
    }
    return written;
  }

  size_t packed_bytes() const final { return file_.bytes_read() - pending_.size(); }

 protected:
  struct Step {
    size_t taken;
    size_t written;
    bool ends_frame;
  };

  Frames(RawFile& file, std::string_view format) : file_(file), format_(format) {}

  virtual Step decode(std::span<char> packed, std::span<char> buffer) = 0;

  bool between_frames() const { return between_frames_; }
  const Origin& origin() const { return file_.origin(); }

  [[noreturn]] void fail(std::string_view state) const {
    origin().fail(fmt::format("the {} archive is {}; download or copy it again", format_, state));
  }

 private:
  RawFile& file_;
  std::string_view format_;
  std::vector<char> packed_ = std::vector<char>(size_t{1} << 17);
  std::span<char> pending_;
  bool between_frames_ = false;
};

// Through zlib, because libarchive does not verify gzip's checksum.
class Gzip : public Frames {
 public:
  explicit Gzip(RawFile& file) : Frames(file, "gzip") {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Step decode(std::span<char> packed, std::span<char> buffer) override {
    if (between_frames()) {
      if (packed.front() == '\0') return {1, 0, true};  // padding, which gzip itself allows
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_in = packed.size();
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) fail("damaged");
    return {packed.size() - stream_.avail_in, buffer.size() - stream_.avail_out,
            status == Z_STREAM_END};
  }

  z_stream stream_{};
};

class Zstd : public Frames {
 public:
  explicit Zstd(RawFile& file) : Frames(file, "zstd") {
    if (!stream_) throw std::bad_alloc();
  }

 private:
  Step decode(std::span<char> packed, std::span<char> buffer) override {
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      origin().fail(
          "the zstd archive needs a window above the limit of 128 MiB; pipe it in from "
          "'zstd -dc --long=31'");
    }
    if (ZSTD_isError(status) != 0) fail("damaged");
    return {in.pos, out.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DStream, size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(),
                                                                   ZSTD_freeDStream};
};

// Null for a file that is not packed.
std::unique_ptr<Unpacker> unpacker_for(RawFile& file) {
  if (file.starts_with("PK\3\4") || file.starts_with("PK\5\6")) return open_zip(file);
  if (!file.member().empty()) file.origin().fail(system_failure(ENOTDIR));
  if (file.starts_with("\x1f\x8b")) return std::make_unique<Gzip>(file);
  // The second is a skippable frame, with which pzstd starts.
  if (file.starts_with("\x28\xb5\x2f\xfd") || file.starts_with("\x50\x2a\x4d\x18")) {
    return std::make_unique<Zstd>(file);
  }
  return nullptr;
}

// Fails on a decompression bomb.
class Guarded : public Input {
 public:
  Guarded(RawFile& file, std::unique_ptr<Unpacker> packed)
      : file_(file), packed_(std::move(packed)) {}

  size_t read(std::span<char> buffer) override {
    const size_t count = packed_->read(buffer);
    unpacked_ += count;
    check_expansion(file_.origin(), packed_->packed_bytes(), unpacked_);
    if (!tried_ && is_bomb(packed_->packed_bytes(), unpacked_, kOpeningBytes)) try_whole_file();
    return count;
  }

 private:
  // Unpacking alone reaches the limit many times sooner than parsing, and holds no events.
  void try_whole_file() {
    tried_ = true;
    const auto file = file_.reopened();
    auto packed = file ? unpacker_for(*file) : nullptr;
    if (!packed) return;
    Guarded trial(*file, std::move(packed));
    trial.tried_ = true;
    for (std::vector<char> discarded(kOpeningBytes); trial.read(discarded) > 0;) continue;
  }

  RawFile& file_;
  std::unique_ptr<Unpacker> packed_;
  size_t unpacked_ = 0;
  bool tried_ = false;
};

bool holds_no_data(const fs::path& path) {
  const std::string name = path.filename().string();
  for (const auto* marker :
       {"_SUCCESS", "_committed", "_started", "_metadata", "_common_metadata"}) {
    if (name.starts_with(marker)) return true;
  }
  std::error_code unknown;
  return name.ends_with(".crc") || (name.starts_with("part-") && fs::file_size(path, unknown) == 0);
}

void add_folder(const fs::path& folder, std::vector<fs::path>& files) {
  const Origin origin{escaped(folder.string())};
  if (fs::exists(folder / "_delta_log") || fs::exists(folder / "_temporary")) {
    origin.fail(
        "the folder is a Delta table or is still being written, so not all its files count; export "
        "it");
  }
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (entry.filename().string().starts_with('.') || holds_no_data(entry)) continue;
    if (fs::is_directory(entry)) {
      add_folder(entry, files);
    } else {
      files.push_back(entry);
    }
  }
}

}  // namespace

std::vector<fs::path> data_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code unknown; path != "-" && fs::is_directory(path, unknown)) {
      add_folder(path, files);
    } else if (paths.size() == 1 || !holds_no_data(path)) {
      files.push_back(path);
    }
  }
  return files;
}

RawFile::RawFile(const fs::path& path)
    : path_(path), origin_{path == "-" ? "standard input" : escaped(path.string())} {
  fs::path file = path;
  const auto open_file = [&] { return open(file.c_str(), O_RDONLY | O_CLOEXEC); };
  descriptor_ = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open_file();
  while (descriptor_ < 0 && errno == ENOTDIR) {
    file = file.parent_path();
    member_ = path.lexically_relative(file).string();
    descriptor_ = open_file();
  }
  if (descriptor_ < 0) origin_.fail(system_failure());
}

RawFile::~RawFile() { close(descriptor_); }

std::unique_ptr<RawFile> RawFile::reopened() const {
  const bool is_stream = path_ == "-" || lseek(descriptor_, 0, SEEK_CUR) < 0;
  return is_stream ? nullptr : std::make_unique<RawFile>(path_);
}

bool RawFile::starts_with(std::string_view magic) {
  while (peeked_.size() < magic.size()) {
    std::array<char, 8> bytes{};
    const size_t count = read_descriptor(bytes);
    if (count == 0) break;
    peeked_.append(bytes.data(), count);
  }
  return peeked_.starts_with(magic);
}

size_t RawFile::read(std::span<char> buffer) {
  if (peeked_.empty()) return read_descriptor(buffer);
  const size_t count = peeked_.copy(buffer.data(), buffer.size());
  peeked_.erase(0, count);
  return count;
}

int RawFile::seekable(std::string_view format) const {
  if (lseek(descriptor_, 0, SEEK_SET) != 0) {
    origin_.fail(fmt::format("{} cannot be read from a pipe; save it, and give its path", format));
  }
  return descriptor_;
}

size_t RawFile::read_descriptor(std::span<char> buffer) {
  ssize_t count = 0;
  do {
    stop_if_asked();
    count = ::read(descriptor_, buffer.data(), buffer.size());
  } while (count < 0 && errno == EINTR);
  if (count < 0) origin_.fail(system_failure());
  bytes_read_ += count;
  return count;
}

std::unique_ptr<Input> unpack(RawFile& file) {
  if (auto packed = unpacker_for(file)) return std::make_unique<Guarded>(file, std::move(packed));
  return std::make_unique<Plain>(file);
}

void check_expansion(const Origin& origin, size_t packed_bytes, size_t unpacked_bytes) {
  if (!is_bomb(packed_bytes, unpacked_bytes)) return;
  origin.fail(fmt::format(
      "it unpacks to more than the limit of {} times its size, plus {} MiB; if it really is a log, "
      "give it as plain text",
      kMaxExpansion, kFreeExpansionBytes >> 20));
}

}  // namespace hyperclr
