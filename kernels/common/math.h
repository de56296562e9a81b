// Formulas shared by the ops. V is a pack: SIMD vectors on the CPU, four floats on the GPU.
#pragma once

#include <cmath>

#include "kernels/common/portable.h"

namespace hyperclr {

// The score of what must not be chosen.
inline constexpr float kImpossible = -INFINITY;
// Where a running maximum starts. It is finite so that kImpossible - maximum is never NaN.
inline constexpr float kLowest = -3e38F;

template <class V>
HD V sigmoid(V x) {
  return 1.F / (1.F + exp(0.F - x));
}

template <class V>
HD V tanh_of(V x) {
  return 2.F * sigmoid(2.F * x) - 1.F;
}

// eˣ - 1 for x ≤ 0, with all the digits of a small x. With a = max(x, -¼), it is
// eᵃ (eˣ⁻ᵃ - 1) + (eᵃ - 1), and the last is a series.
template <class V>
HD V exp_minus_one(V x) {
  const V a = max(x, V(-0.25F));
  V series = 1.F;
  for (int n = 7; n > 1; --n) series = 1.F + series * a * (1.F / static_cast<float>(n));
  const V near = a * series;
  return (near + 1.F) * (exp(x - a) - 1.F) + near;
}

template <class Team>
HD float dot(Team team, const float* a, const float* b, int width) {
  return team.sum(width, [=](auto at) { return at.load(a) * at.load(b); });
}

// The number of binary digits in x, which is positive.
HD int bit_length(int64_t x) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(x);
#else
  return 64 - __builtin_clzll(x);
#endif
}

// The first place in 0 .. size - 1 whose value is at least `value`, or size.
template <class T>
HD int32_t first_at_least(const T* sorted, int32_t size, T value) {
  int32_t low = 0;
  while (low < size) {
    const int32_t middle = low + (size - low) / 2;
    if (sorted[middle] < value) {
      low = middle + 1;
    } else {
      size = middle;
    }
  }
  return low;
}

}  // namespace hyperclr
