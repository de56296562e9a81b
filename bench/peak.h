// What one core of this machine can do at best: the yardsticks of the benchmarks.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/common/precision.h"
#include "model/base/stopwatch.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace hyperclr {
namespace peak {

inline constexpr int kChains = 12;  // independent sums, enough to hide an instruction's latency
inline constexpr int kTurns = 1 << 19;

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

// Returns the operations done.
template <class Vector>
INLINE double multiply_and_add() {
  constexpr int kLanes = sizeof(Vector) / sizeof(float);
  volatile float seed = 0.5F;
  const Vector factor = Vector{} + seed;
  Vector sums[kChains];
  for (Vector& sum : sums) sum = Vector{} + seed;
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) seed = sum[0] + sum[kLanes - 1];
  return 2. * kLanes * kChains * kTurns;
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] inline double avx512() { return multiply_and_add<Floats16>(); }
[[gnu::target("avx2,fma")]] inline double avx2() { return multiply_and_add<Floats8>(); }
[[gnu::target("avx512f,avx512bf16")]] inline double avx512bf16() {
  volatile float seed = 0x1p-20F;
  const auto factor = reinterpret_cast<__m512bh>(_mm512_set1_ps(seed));
  __m512 sums[2 * kChains];
  for (__m512& sum : sums) sum = _mm512_set1_ps(seed);
  for (int turn = 0; turn < kTurns / 2; ++turn) {
#pragma GCC unroll 24
    for (__m512& sum : sums) sum = _mm512_dpbf16_ps(sum, factor, factor);
  }
  for (const __m512& sum : sums) seed = sum[0];
  return 4. * 16 * kChains * kTurns;
}
#endif

// The most that `work`, which returns its amount, got done in a second.
template <class Work>
double best_rate(Work work) {
  double best = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Stopwatch watch;
    const double amount = work();
    best = std::max(best, amount / watch.seconds());
  }
  return best;
}

}  // namespace peak

// Operations a second on one core. Compile with -O2 -ffp-contract=fast.
inline double peak_arithmetic(Precision precision = Precision::fp32) {
  double best = peak::best_rate([] { return peak::multiply_and_add<peak::Floats4>(); });
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) best = std::max(best, peak::best_rate(peak::avx2));
  if (__builtin_cpu_supports("avx512f")) best = std::max(best, peak::best_rate(peak::avx512));
  if (precision == Precision::bf16 && __builtin_cpu_supports("avx512bf16")) {
    best = std::max(best, peak::best_rate(peak::avx512bf16));
  }
#endif
  return best;
}

// Bytes a second, read and written together, as one core copies within `bytes` of memory.
inline double peak_bandwidth(size_t bytes) {
  std::vector<char> from(bytes / 2, 1);
  std::vector<char> to(bytes / 2);
  return peak::best_rate([&] {
    std::memcpy(to.data(), from.data(), from.size());
    asm volatile("" : : "r"(to.data()) : "memory");
    return static_cast<double>(bytes);
  });
}

}  // namespace hyperclr
