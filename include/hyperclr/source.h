// Where a log is: in files, or in memory.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hyperclr {

// A table in the caller's memory. It is read exactly as a CSV file of the same cells would be.
struct Frame {
  using Time = std::chrono::sys_time<std::chrono::microseconds>;
  // NaN, Time::min() and empty text stand for a missing value.
  using Values =
      std::variant<std::span<const int32_t>, std::span<const int64_t>, std::span<const uint64_t>,
                   std::span<const float>, std::span<const double>, std::span<const Time>,
                   std::span<const std::string>, std::span<const std::string_view>>;

  struct Column {
    std::string name;
    Values values;  // they are not copied, so they must outlive the call that reads them
  };

  struct Heading {
    std::string name;
    std::string type;  // any word; TrainedModel::id_types() gives back those of the two ids
  };

  // Gives `count` values of a column, from row `first` on. They must last until the next call for
  // that column. Beyond the first rows, it is asked only for the columns that are used.
  using Fetch = std::function<Values(size_t column, size_t first, size_t count)>;

  std::vector<Heading> headings;
  size_t rows = 0;
  Fetch fetch;
};

// Throws UsageError if the columns differ in length.
Frame frame_of(std::vector<Frame::Column> columns);

// Files that are read as one log, or a frame. The file "-" is standard input.
struct LogSource {
  LogSource() = default;
  LogSource(const char* file) : files{file} {}
  LogSource(const std::string& file) : files{file} {}
  LogSource(const std::filesystem::path& file) : files{file} {}
  LogSource(std::initializer_list<std::filesystem::path> parts) : files(parts) {}
  LogSource(std::vector<std::filesystem::path> parts) : files(std::move(parts)) {}
  LogSource(Frame table) : frame(std::move(table)) {}

  bool empty() const { return files.empty() && !frame; }

  std::vector<std::filesystem::path> files;
  std::optional<Frame> frame;
};

}  // namespace hyperclr
