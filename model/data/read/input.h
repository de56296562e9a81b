// The bytes of a file or of standard input, unpacked if they are gzip, zstd or zip.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/data/read/origin.h"

namespace hyperclr {

// The bytes as they are stored.
class RawFile {
 public:
  // "-" is standard input, and "logs.zip/march.csv" is a member of an archive.
  explicit RawFile(const std::filesystem::path& path);
  RawFile(const RawFile&) = delete;
  RawFile& operator=(const RawFile&) = delete;
  ~RawFile();

  const Origin& origin() const { return origin_; }
  const std::string& member() const { return member_; }

  // The same file from its start, unless it is a pipe or standard input.
  std::unique_ptr<RawFile> reopened() const;

  // Looks at the first bytes, before any read, and leaves them to be read.
  bool starts_with(std::string_view magic);

  // Returns 0 only at the end.
  size_t read(std::span<char> buffer);

  // For a format that is read from its end, which a pipe does not allow.
  int seekable(std::string_view format) const;

  size_t bytes_read() const { return bytes_read_; }

 private:
  size_t read_descriptor(std::span<char> buffer);

  std::filesystem::path path_;
  Origin origin_;
  std::string member_;
  int descriptor_ = -1;
  std::string peeked_;
  size_t bytes_read_ = 0;
};

// The files that the paths stand for. A folder, as Spark writes one, stands for those within it,
// and the markers and empty parts that such programs leave are no data.
std::vector<std::filesystem::path> data_files(std::span<const std::filesystem::path> paths);

class Input {
 public:
  virtual ~Input() = default;

  // Returns 0 only at the end, and only if the archive was whole.
  virtual size_t read(std::span<char> buffer) = 0;
};

class Unpacker : public Input {
 public:
  // How many have been unpacked so far.
  virtual size_t packed_bytes() const = 0;
};

// Chooses by the file's first bytes, whatever its name.
std::unique_ptr<Input> unpack(RawFile& file);

std::unique_ptr<Unpacker> open_zip(RawFile& file);

// Fails if the file is a decompression bomb.
void check_expansion(const Origin& origin, size_t packed_bytes, size_t unpacked_bytes);

}  // namespace hyperclr
