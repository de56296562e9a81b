// How much of the host's memory this process may use.
#pragma once

#include <cstdint>
#include <filesystem>

namespace hyperclr {

// In bytes. Swap counts, as far as it may be used.
struct MemoryLimits {
  static constexpr int64_t kNone = INT64_MAX;

  int64_t machine = kNone;
  int64_t container = kNone;      // the least of its control groups'
  int64_t address_space = kNone;  // ulimit -v or -d
};

// `root` holds proc/ and sys/.
MemoryLimits memory_limits(const std::filesystem::path& root = "/");

// The most that has been resident so far.
int64_t peak_memory_bytes();

}  // namespace hyperclr
