// Stand-in for the keywords and intrinsics that nvcc gives to device code.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <source_location>
#include <utility>

#include "tests/emulator/block.h"
#include "tests/emulator/include/vector_types.h"

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// Blocks run one at a time, so one copy serves them all. Being thread-local gathers the copies in
// one segment, which a launch can find and poison.
#define __shared__ thread_local

// A launch has only the kernel's address, so the bound is kept there: one leading no-op per warp.
#if defined(__x86_64__) && !defined(__clang__)
#define __launch_bounds__(threads, ...) \
  __attribute__((patchable_function_entry(((threads) + 31) / 32)))
#else
#define __launch_bounds__(...)
#endif

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

inline void __syncthreads(std::source_location site = std::source_location::current()) {
  hyperclr::emulator::meet_block(site);
}

inline void __syncwarp(unsigned mask = ~0U) {
  using namespace hyperclr::emulator;
  meet_lanes(WarpOp::sync, mask, 0, 0, kWarpSize);
}

template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
  using namespace hyperclr::emulator;
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<T>(meet_lanes(WarpOp::shuffle, mask, bits, lane, width));
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  using namespace hyperclr::emulator;
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<T>(meet_lanes(WarpOp::shuffle_xor, mask, bits, lane_mask, width));
}

// The lanes that hold the same value. Only whole warps are emulated.
unsigned __match_any_sync(unsigned mask, int value);

inline int __popc(unsigned bits) { return std::popcount(bits); }

// Blocks run one at a time, so every write is already visible.
inline void __threadfence() {}

// Threads take turns only at barriers and shuffles, so a plain update is atomic.
inline unsigned atomicAdd(unsigned* at, unsigned value) { return std::exchange(*at, *at + value); }
inline unsigned atomicInc(unsigned* at, unsigned most) {
  return std::exchange(*at, *at >= most ? 0 : *at + 1);
}
inline int atomicMin(int* at, int value) { return std::exchange(*at, value < *at ? value : *at); }
inline unsigned atomicOr(unsigned* at, unsigned value) { return std::exchange(*at, *at | value); }
inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
  return std::exchange(*at, *at + value);
}
inline unsigned long long atomicOr(unsigned long long* at, unsigned long long value) {
  return std::exchange(*at, *at | value);
}

inline float __fmul_rn(float x, float y) { return x * y; }

// The fast intrinsics keep their flaws: an error that grows with |x|, and no huge divisors.
inline float __expf(float x) noexcept { return std::exp2(x * 1.442695041F); }
inline float __fdividef(float x, float y) { return std::abs(y) > 0x1p126F ? x * (0 / y) : x / y; }
inline float rsqrtf(float x) noexcept { return 1 / std::sqrt(x); }
