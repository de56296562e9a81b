// The tensor cores' instructions. The layouts are those of the PTX ISA, under "Matrix Fragments for
// mma.m16n8k16 with floating point type" and "ldmatrix".
#include "kernels/cuda/instructions.cuh"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "tests/emulator/architecture.h"
#include "tests/emulator/block.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/launch.h"

namespace hyperclr::cuda {
namespace {

using namespace emulator;

// Element i of a fragment. Even ones lie in the low halves of its registers.
float element(const Pair* fragment, int i) {
  return std::bit_cast<float>(fragment[i / 2] >> (i % 2 * 16) << 16);
}

Pair nearest_bf16(float x) {
  if (std::isnan(x)) return 0x7fff;
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t kept = bits >> 16, dropped = bits & 0xffff;
  return kept + (dropped > 0x8000 || (dropped == 0x8000 && kept % 2 == 1) ? 1 : 0);
}

struct Load {
  Pair* matrices;
  const Pair* row;
};

template <bool kTransposed>
void load(WarpOperands lanes) {
  for (int m = 0; m < 4; ++m) {
    uint16_t matrix[8][8];
    for (int r = 0; r < 8; ++r) {
      const Pair* row = static_cast<Load*>(lanes[8 * m + r])->row;
      require(is_shared_address(row) && std::bit_cast<uintptr_t>(row) % 16 == 0,
              "ldmatrix: a row must lie in shared memory, aligned to 16 bytes");
      std::memcpy(matrix[r], row, sizeof(matrix[r]));
    }
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const int r = lane / 4, c = lane % 4 * 2;
      const Pair low = kTransposed ? matrix[c][r] : matrix[r][c];
      const Pair high = kTransposed ? matrix[c + 1][r] : matrix[r][c + 1];
      static_cast<Load*>(lanes[lane])->matrices[m] = low | high << 16;
    }
  }
}

struct Product {
  float* c;
  const Pair* a;
  Pair b[2];
};

void multiply(WarpOperands lanes) {
  float a[16][16], b[16][8];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto& mine = *static_cast<Product*>(lanes[lane]);
    const int group = lane >> 2, member = lane % 4;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int row = i < 2 || (4 <= i && i < 6) ? group : group + 8;
      a[row][member * 2 + (i & 1) + (i < 4 ? 0 : 8)] = element(mine.a, i);
      if (i < 4) b[member * 2 + (i & 1) + (i < 2 ? 0 : 8)][group] = element(mine.b, i);
    }
  }
  float sums[16][8] = {};
  for (int k = 0; k < 16; ++k)
    for (int row = 0; row < 16; ++row)
      for (int column = 0; column < 8; ++column) sums[row][column] += a[row][k] * b[k][column];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    float* c = static_cast<Product*>(lanes[lane])->c;
    for (int i = 0; i < 4; ++i) c[i] += sums[(lane >> 2) + (i < 2 ? 0 : 8)][lane % 4 * 2 + (i & 1)];
  }
}

}  // namespace

Pair to_pair(float first, float second) {
  require_architecture(80, "cvt.bf16x2");
  return nearest_bf16(first) | nearest_bf16(second) << 16;
}

float power_of_two(float x) { return x < -126 ? 0 : std::exp2(x); }

void load_matrices(Pair (&matrices)[4], const Pair* row) {
  Load mine{matrices, row};
  meet_warp(load<false>, &mine);
}

void load_transposes(Pair (&matrices)[4], const Pair* row) {
  Load mine{matrices, row};
  meet_warp(load<true>, &mine);
}

void multiply_add(float (&c)[4], const Pair (&a)[4], Pair b_left, Pair b_right) {
  require_architecture(80, "mma.m16n8k16");
  Product mine{c, a, {b_left, b_right}};
  meet_warp(multiply, &mine);
}

}  // namespace hyperclr::cuda
