// What the reader and the writer of a run folder agree on. docs/runs.md describes the files.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace hyperclr::layout {

inline constexpr const char* kFormat = "hyperclr-run";

inline constexpr const char* kConfig = "config.json";
inline constexpr const char* kModel = "model.safetensors";
inline constexpr const char* kHistories = "histories.safetensors";
inline constexpr const char* kSplit = "split.safetensors";
inline constexpr const char* kIds = "ids.json";
inline constexpr const char* kEpochs = "epochs.jsonl";
inline constexpr const char* kMetrics = "metrics.json";
inline constexpr const char* kReport = "report.html";
inline constexpr const char* kCheckpoint = "checkpoint.safetensors";
// The files whose checksums the config holds.
inline constexpr std::array kListed{kModel, kHistories, kSplit, kIds, kEpochs, kMetrics, kReport};

[[noreturn]] void fail(const std::filesystem::path& path, std::string_view cause);

std::string checksum(std::string_view bytes);
// The same for all that `write` writes, or that a file holds, without a copy of it.
std::string checksum_of_output(const std::function<void(std::ostream&)>& write);
std::string checksum_of_file(const std::filesystem::path& path);
// Of several pieces, and of where each one ends.
class Checksum {
 public:
  void add(std::string_view piece);
  std::string text() const;

 private:
  uint64_t hash_ = 0;
};

// Paths need not be UTF-8, which JSON must be.
std::string json_text(const nlohmann::ordered_json& json, int indent = -1);

// Refuses a pipe or a device, which might never end.
std::string read_regular_file(const std::filesystem::path& path);

// Null if the folder has no config.json of ours.
nlohmann::ordered_json read_config(const std::filesystem::path& folder);
// A config carries the checksum of the rest of itself.
std::string own_checksum(nlohmann::ordered_json config);
bool is_intact(const nlohmann::ordered_json& config);

// Whether the config lists `name` with this checksum.
bool is_listed(const nlohmann::ordered_json& config, const char* name, std::string_view sum);
// Where a file waits for its turn to replace an earlier run's.
std::filesystem::path staged(const std::filesystem::path& file);

}  // namespace hyperclr::layout
