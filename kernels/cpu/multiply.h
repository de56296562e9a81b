// The register tile under every matrix product on the CPU. Its results go to a callback while they
// are still in registers, which is how biases, masks and sums are fused in.
#pragma once

#include "kernels/cpu/formats.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

// Six rows of sums and one of the right factor fill the 32 registers of AVX-512 and NEON at four
// vectors a row, and the 16 of the rest at two.
inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = kLanes == 16 || HWY_ARCH_ARM_A64 ? 4 : 2;

// The left factor is read one number at a time, so it can be transposed for free.
struct Left {
  const float* data;
  int64_t row_step;
  int64_t depth_step;
};

INLINE Left as_is(In matrix) { return {matrix.data, matrix.stride, 1}; }
INLINE Left transposed(In matrix) { return {matrix.data, 1, matrix.stride}; }

template <class Format, int Height, class At, class Finish>
INLINE void multiply_tile(At at, int row, Left a, In b, int depth, Finish finish) {
  typename At::Value sums[Height];
#pragma GCC unroll 6
  for (int i = 0; i < Height; ++i) sums[i] = at.zero();
  const float* left = a.data + row * a.row_step;
  const float* right = b.data + at.column;
  At start = at;
  start.column = 0;  // or GCC spends a register on each vector's column
  for (int k = 0; k < depth; ++k, left += a.depth_step, right += b.stride) {
    const auto factor = start.load(right);
#pragma GCC unroll 6
    for (int i = 0; i < Height; ++i) {
      const Vector word = hn::Set(Floats{}, left[i * a.row_step]);
      sums[i] = At::Value::of(
          [&](int v) { return Format::multiply_add(word, factor.part[v], sums[i].part[v]); });
    }
  }
#pragma GCC unroll 6
  for (int i = 0; i < Height; ++i) finish(at, row + i, sums[i]);
}

// Calls finish(at, row, value) for each pack of a [rows × depth] times b [depth × b.width].
// The depth is in words.
template <class Format = Fp32, class Finish>
__attribute__((noinline, flatten)) void multiply(int rows, int depth, Left a, In b, Finish finish) {
  sweep<kTileVectors>(b.width, [&](auto at) {
    int row = 0;
    for (; row + kTileRows <= rows; row += kTileRows) {
      multiply_tile<Format, kTileRows>(at, row, a, b, depth, finish);
    }
    if (row + 4 <= rows) multiply_tile<Format, 4>(at, row, a, b, depth, finish), row += 4;
    if (row + 2 <= rows) multiply_tile<Format, 2>(at, row, a, b, depth, finish), row += 2;
    if (row < rows) multiply_tile<Format, 1>(at, row, a, b, depth, finish);
  });
}

// The plain case: c = a b, or c += a b.
template <class Format = Fp32>
INLINE void multiply_into(Sink c, int rows, int depth, Left a, In b) {
  multiply<Format>(rows, depth, a, b,
                   [c](auto at, int row, auto value) { put(at, c[row], value); });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
