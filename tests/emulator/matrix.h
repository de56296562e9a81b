// What the cuBLAS and cuSPARSE stand-ins share: dense operands and their preconditions.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "tests/emulator/fault.h"
#include "tests/emulator/memory.h"

namespace hyperclr::emulator {

// Lines are the contiguous runs: columns for cuBLAS, rows for cuSPARSE.
struct Matrix {
  const float* values;
  int64_t lines, length, stride;

  const float* line(int64_t index) const { return values + index * stride; }
  bool empty() const { return lines == 0 || length == 0; }

  Region region(const char* name) const {
    return {name, values, empty() ? 0 : ((lines - 1) * stride + length) * sizeof(float)};
  }

  // Exact, because slices of one wider matrix interleave without overlapping.
  bool overlaps(const Matrix& other) const {
    if (empty() || other.empty()) return false;
    for (int64_t mine = 0, theirs = 0; mine < lines && theirs < other.lines;) {
      if (line(mine) + length <= other.line(theirs))
        ++mine;
      else if (other.line(theirs) + other.length <= line(mine))
        ++theirs;
      else
        return true;
    }
    return false;
  }
};

inline void require_valid(const char* name, const Matrix& matrix) {
  if (matrix.lines < 0 || matrix.length < 0) fault(fmt::format("{} has a negative size", name));
  if (const int64_t least = std::max<int64_t>(1, matrix.length); matrix.stride < least)
    fault(fmt::format("{} has leading dimension {}, under {}", name, matrix.stride, least));
  if (reinterpret_cast<uintptr_t>(matrix.values) % sizeof(float) != 0)
    fault(fmt::format("{} is misaligned", name));
}

// The factors of C = alpha product + beta C. They are read on the host, so capture freezes them.
struct Blend {
  float alpha, beta;

  static Blend read(const void* alpha, const void* beta) {
    return {*static_cast<const float*>(alpha), *static_cast<const float*>(beta)};
  }
};

}  // namespace hyperclr::emulator
