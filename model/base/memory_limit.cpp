#include "model/base/memory_limit.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "kernels/cpu/control_groups.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kNone = MemoryLimits::kNone;

int64_t plus(int64_t a, int64_t b) { return a > kNone - b ? kNone : a + b; }

int64_t meminfo(const fs::path& root, std::string_view key, int64_t otherwise) {
  std::ifstream in(root / "proc/meminfo");
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(key)) return 1024 * std::stoll(line.substr(key.size()));
  }
  return otherwise;
}

int64_t container_limit(const fs::path& root, int64_t swap) {
  const std::vector<fs::path> groups = cpu::control_groups("memory", root);
  const auto limit = [&](const char* file) {
    int64_t least = kNone;
    for (const fs::path& folder : groups) {
      int64_t bytes = 0;  // "max" is no number
      if (std::ifstream(folder / file) >> bytes) least = std::min(least, bytes);
    }
    return least;
  };
  const int64_t of_version_2 = plus(limit("memory.max"), std::min(limit("memory.swap.max"), swap));
  return std::min({of_version_2, plus(limit("memory.limit_in_bytes"), swap),
                   limit("memory.memsw.limit_in_bytes")});
}

int64_t soft_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, kNone));
}

}  // namespace

MemoryLimits memory_limits(const fs::path& root) {
  const int64_t swap = meminfo(root, "SwapTotal:", 0);
  return {plus(meminfo(root, "MemTotal:", kNone), swap), container_limit(root, swap),
          std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA))};
}

int64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return int64_t{usage.ru_maxrss} * 1024;
}

}  // namespace hyperclr
