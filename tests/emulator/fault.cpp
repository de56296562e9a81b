#include "tests/emulator/fault.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace hyperclr::emulator {
namespace {

thread_local std::vector<std::string> open_ranges;
thread_local const Origin* blamed = nullptr;

// Most kernels are local symbols, which dladdr cannot name but addr2line can.
void print_kernel_name(const void* kernel) {
  Dl_info module;
  if (dladdr(kernel, &module) == 0) return;
  const std::string offset = fmt::format(
      "{:#x}", static_cast<const char*>(kernel) - static_cast<const char*>(module.dli_fbase));
  const char* command[] = {"addr2line", "-Cfpe", module.dli_fname, offset.c_str(), nullptr};
  dup2(STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  if (posix_spawnp(&child, command[0], nullptr, nullptr, const_cast<char**>(command), environ) == 0)
    waitpid(child, nullptr, 0);
}

}  // namespace

Origin Origin::here(const char* call, const void* kernel) {
  return {call, kernel, fmt::to_string(fmt::join(open_ranges, " > "))};
}

Blame::Blame(const Origin& origin) { blamed = &origin; }
Blame::~Blame() { blamed = nullptr; }

void fault(std::string_view message) {
  std::fflush(stdout);
  fmt::print(stderr, "emulated GPU fault: {}\n", message);
  if (blamed != nullptr) {
    if (!blamed->ranges.empty()) fmt::print(stderr, "  in range {}\n", blamed->ranges);
    fmt::print(stderr, "  in {} ", blamed->call);
    if (blamed->kernel != nullptr) print_kernel_name(blamed->kernel);
    fmt::print(stderr, "\n");
  }
  std::abort();
}

}  // namespace hyperclr::emulator

using namespace hyperclr::emulator;

int nvtxRangePushA(const char* name) {
  open_ranges.emplace_back(name);
  return static_cast<int>(open_ranges.size()) - 1;
}

int nvtxRangePop() {
  require(!open_ranges.empty(), "nvtxRangePop: no range is open");
  open_ranges.pop_back();
  return static_cast<int>(open_ranges.size());
}
