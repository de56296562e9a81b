// How the emulated device stops. A fault aborts the process, so that no caller can overlook it.
#pragma once

#include <string>
#include <string_view>

namespace hyperclr::emulator {

// Where a piece of work came from. It runs later, when the call stack no longer tells.
struct Origin {
  const char* call;
  const void* kernel;
  std::string ranges;

  static Origin here(const char* call, const void* kernel = nullptr);
};

// Makes faults name `origin` while it lives.
class Blame {
 public:
  explicit Blame(const Origin& origin);
  Blame(const Blame&) = delete;
  Blame& operator=(const Blame&) = delete;
  ~Blame();
};

[[noreturn]] void fault(std::string_view message);

inline void require(bool holds, const char* message) {
  if (!holds) fault(message);
}

}  // namespace hyperclr::emulator
