#include "model/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "kernels/common/huge_pages.h"
#include "model/base/phrase.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}: {}", escaped(path.string()), cause));
}

[[noreturn]] void fail_to_write(const fs::path& path, int error = errno) {
  fail(path,
       fmt::format("cannot write it: {}; check the folder and its space", std::strerror(error)));
}

bool try_writing(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  return out.good();
}

bool try_flushing_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = file >= 0 && fsync(file) == 0;
  if (file >= 0) close(file);
  return flushed;
}

}  // namespace

void read_blocks(const fs::path& path, const std::function<void(std::string_view)>& take) {
  std::ifstream in(path, std::ios::binary);
  std::array<char, 1 << 16> block{};
  while (in.read(block.data(), block.size()).gcount() > 0) {
    take({block.data(), static_cast<size_t>(in.gcount())});
  }
  if (!in.eof()) fail(path, fmt::format("cannot read it: {}", std::strerror(errno)));
}

std::string read_file(const fs::path& path, size_t most_bytes) {
  std::string bytes;
  std::error_code no_size;  // as for a pipe
  if (const size_t size = fs::file_size(path, no_size); !no_size && size <= most_bytes) {
    reserve_in_huge_pages(bytes, size);
  }
  read_blocks(path, [&](std::string_view block) {
    bytes += block;
    if (bytes.size() > most_bytes) fail(path, fmt::format("it is over {} bytes long", most_bytes));
  });
  return bytes;
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  if (!try_writing(path, write)) fail_to_write(path);
}

void flush_folder(const fs::path& folder) { try_flushing_to_disk(folder); }

OutputFolder::OutputFolder(const fs::path& folder) {
  std::error_code error;
  fs::path above;
  for (auto name = folder.begin(); name != folder.end() && !error; ++name) {
    above /= *name;
    if (fs::create_directory(above, error)) made_.push_back(above);
  }
  if (error == std::errc::file_exists) error = std::make_error_code(std::errc::not_a_directory);
  if (!error && access(folder.c_str(), R_OK | W_OK) != 0) error = {errno, std::generic_category()};
  if (!error) return;
  remove_empty();
  fail(folder, phrase("cannot write there: {}; choose another `out`", error.message()));
}

void OutputFolder::remove_empty() noexcept {
  for (; !made_.empty(); made_.pop_back()) rmdir(made_.back().c_str());
}

StagedFile::StagedFile(fs::path path, const std::function<void(std::ostream&)>& write)
    : path_(std::move(path)), staged_(path_.string() + kSuffix) {
  try {
    if (!try_writing(staged_, write) || !try_flushing_to_disk(staged_)) fail_to_write(path_);
  } catch (...) {
    discard();
    throw;
  }
}

StagedFile::~StagedFile() { discard(); }

void StagedFile::discard() noexcept {
  std::error_code ignored;
  fs::remove(staged_, ignored);
}

void StagedFile::commit() {
  if (std::rename(staged_.c_str(), path_.c_str()) != 0) fail_to_write(path_);
  keep();
}

}  // namespace hyperclr
