// What lets one body compile for the GPU and for every CPU instruction set.
#pragma once

#include <cstdint>

// Forced inlining also keeps the linker from mixing copies built for different instruction sets.
#define INLINE inline __attribute__((always_inline))

#ifdef __CUDACC__
#define HD __host__ __device__ INLINE
#else
#define HD INLINE
#endif

namespace hyperclr {

// A hint that this will soon be read. A GPU has other warps to run instead.
HD void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDACC__
  __builtin_prefetch(address);
#endif
}

template <class T>
HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
HD constexpr T ceil_div(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

template <class T>
HD constexpr T round_up(T amount, T unit) {
  return ceil_div(amount, unit) * unit;
}

}  // namespace hyperclr
