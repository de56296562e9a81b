#include "kernels/cpu/control_groups.h"

#include <fmt/format.h>

#include <fstream>

#include "kernels/common/portable.h"

namespace hyperclr::cpu {

namespace fs = std::filesystem;

// A container sees its own group at the top. Version 2 lists no controllers.
std::vector<fs::path> control_groups(std::string_view controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(in, id, ':') &&
                                           std::getline(in, controllers, ':') &&
                                           std::getline(in, group);) {
    const size_t place = fmt::format(",{},", controllers).find(fmt::format(",{},", controller));
    if (!controllers.empty() && place == std::string::npos) continue;
    folders.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& part : fs::path(group).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

// Without a quota, version 2 says "max" and version 1 says -1.
std::optional<int64_t> quota_of_cores(const fs::path& root) {
  std::optional<int64_t> least;
  for (const fs::path& folder : control_groups("cpu", root)) {
    int64_t quota = 0;
    int64_t period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    least = lesser(least.value_or(INT64_MAX), ceil_div(quota, period));
  }
  return least;
}

}  // namespace hyperclr::cpu
