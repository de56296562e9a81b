// Which GPU is emulated, and what its kernels count as compiled for.
#pragma once

#include <cstdlib>
#include <string>

#include "tests/emulator/fault.h"

namespace hyperclr::emulator {

inline constexpr int kGpuArchitecture = 90;

inline int from_environment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

// A process may use any one of them.
inline int gpus() { return from_environment("HYPERCLR_EMULATOR_GPUS", 1); }

// With few, even small cases give a block several tiles.
inline int multiprocessors() { return from_environment("HYPERCLR_EMULATOR_SMS", 2); }

// The GPU runs older code too, so a choice made from its own version is caught.
inline int compiled_architecture() {
  static const int architecture = from_environment("HYPERCLR_EMULATOR_ARCH", kGpuArchitecture);
  return architecture;
}

inline void require_architecture(int oldest, const char* instruction) {
  if (compiled_architecture() < oldest)
    fault(std::string(instruction) + " needs code for sm_" + std::to_string(oldest) + " or later");
}

}  // namespace hyperclr::emulator
