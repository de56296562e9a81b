// What the kernels count as compiled for. The GPU itself is always an sm_90, which runs older code
// too, so a choice made from the GPU's own version is caught.
#pragma once

#include <cstdlib>
#include <string>

#include "tests/emulator/fault.h"

namespace hyperclr::emulator {

inline constexpr int kGpuArchitecture = 90;

inline int compiled_architecture() {
  static const int architecture = [] {
    const char* text = std::getenv("HYPERCLR_EMULATOR_ARCH");
    return text != nullptr ? std::stoi(text) : kGpuArchitecture;
  }();
  return architecture;
}

inline void require_architecture(int oldest, const char* instruction) {
  if (compiled_architecture() < oldest)
    fault(std::string(instruction) + " needs code for sm_" + std::to_string(oldest) + " or later");
}

}  // namespace hyperclr::emulator
