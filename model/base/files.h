// Reading and writing whole files. Errors name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace hyperclr {

void read_blocks(const std::filesystem::path& path,
                 const std::function<void(std::string_view)>& take);
std::string read_file(const std::filesystem::path& path, size_t most_bytes = SIZE_MAX);

// Writes straight to the path, as a pipe or a device needs.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

// Waits until the folder's list of names is on the disk, where the file system can promise that.
void flush_folder(const std::filesystem::path& folder);

// Makes the folder that --out names, and any missing ones above it. Those that are still empty when
// this ends are removed again, so a failure leaves nothing behind.
class OutputFolder {
 public:
  explicit OutputFolder(const std::filesystem::path& folder);
  ~OutputFolder() { remove_empty(); }
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

 private:
  void remove_empty() noexcept;

  std::vector<std::filesystem::path> made_;  // outermost first
};

// A file that is on the disk in full, under another name, until commit() puts it in place.
class StagedFile {
 public:
  static constexpr const char* kSuffix = ".partial";

  StagedFile(std::filesystem::path path, const std::function<void(std::ostream&)>& write);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  void commit();
  // Leaves the file under its staged name, for another process to put in place if need be.
  void keep() { staged_.clear(); }

 private:
  void discard() noexcept;

  std::filesystem::path path_;
  std::filesystem::path staged_;
};

}  // namespace hyperclr
