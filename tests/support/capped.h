// Runs a program with little memory and little time.
#pragma once

#include <string>

namespace hyperclr {

// A sanitizer reserves terabytes as it starts, so no cap on memory can hold under it.
#ifdef HYPERCLR_SANITIZED
inline constexpr bool kCanCapMemory = false;
#else
inline constexpr bool kCanCapMemory = true;
#endif

// Arguments for prlimit. The time is the processor's, so a busy machine changes nothing.
inline std::string capped(const std::string& program, int megabytes = 256, int seconds = 3) {
  return "--data=" + std::to_string(int64_t{megabytes} << 20) +
         " --cpu=" + std::to_string(seconds) + " '" + program + "' ";
}

}  // namespace hyperclr
