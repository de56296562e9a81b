// Preloaded into a program, this numbers the calls that change what a folder holds, from 1.
// KILL_AT=N kills the program just before call N. FULL_AT=N fails that call as a full disk would.
#include <dlfcn.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace {

long calls = 0;

template <class... Arguments>
int pass_on(const char* name, Arguments... arguments) {
  const auto is_due = [](const char* variable) {
    const char* number = std::getenv(variable);
    return number != nullptr && std::strtol(number, nullptr, 10) == calls;
  };
  ++calls;
  if (is_due("KILL_AT")) std::raise(SIGKILL);
  if (is_due("FULL_AT")) {
    errno = ENOSPC;
    return -1;
  }
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
int fsync(int file) { return pass_on("fsync", file); }
int rename(const char* from, const char* to) { return pass_on("rename", from, to); }
int remove(const char* path) { return pass_on("remove", path); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
