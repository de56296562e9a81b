// A few rows of a product, by one block, straight from fp32 factors in global memory. A dense
// layer's factors are small and in the cache, so staging them would only add a wait. Each warp
// takes 32 columns, and a slice of the sum if there are too few columns to go round.
#pragma once

#include "kernels/cuda/instructions.cuh"
#include "kernels/cuda/tiles.cuh"

namespace hyperclr::cuda {

// A factor gives runs of four numbers in a row, and squares of four such runs. It is zero outside.
struct AsStored {
  Slab slab;

  __device__ void run(int row, int column, float (&to)[4]) const {
    const bool inside = row < slab.rows && column < slab.matrix.width;
    const float4 x = (inside ? At{column}.load(slab.matrix[row]) : At::zero()).v;
    to[0] = x.x, to[1] = x.y, to[2] = x.z, to[3] = x.w;
  }
  __device__ void square(int row, int column, float (&to)[4][4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) run(row + i, column, to[i]);
  }
};

struct Transposed {
  Slab slab;

  __device__ void run(int row, int column, float (&to)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      to[i] = column + i < slab.rows && row < slab.matrix.width ? slab.matrix[column + i][row] : 0;
    }
  }
  __device__ void square(int row, int column, float (&to)[4][4]) const {
    float stored[4][4];
    AsStored{slab}.square(column, row, stored);
#pragma unroll
    for (int i = 0; i < 16; ++i) to[i / 4][i % 4] = stored[i % 4][i / 4];
  }
};

template <int Height>
class BlockProduct {
 public:
  // The whole block calls this. It calls finish(at, row, value) for each quad of a b, whose bits
  // depend on no other row of a. The tensor cores round both factors to bf16.
  template <class Left, class Right, class Finish>
  __device__ static void run(bool on_tensor_cores, int depth, int width, Left a, Right b,
                             Finish finish) {
#pragma unroll 1
    for (int left = 0; left < width; left += kWarps * kColumns) {
      const int columns = lesser(width - left, kWarps * kColumns);
      const int groups = 1 << bit_length(2 * ceil_div(columns, kColumns) - 1) >> 1;
      const int column = left + warp() % groups * kColumns;
      const int first = column < width ? warp() / groups * kDepth : depth;
      const int step = kWarps / groups * kDepth;
      Sums sums = {};
      if (on_tensor_cores) {
#pragma unroll 2
        for (int k = first; k < depth; k += step) add_in_bf16(a, b, k, column, sums);
      } else {
#pragma unroll 1
        for (int k = first; k < depth; k += step) add_in_fp32(a, b, k, column, sums);
      }
      share(sums);
      __syncthreads();
      add_slices(groups, columns, [&](int c, int r, Quad sum) { finish(At{left + c}, r, sum); });
      __syncthreads();
    }
  }

 private:
  static constexpr int kWarps = kBlockThreads / kWarp;
  static constexpr int kColumns = 32;
  static constexpr int kDepth = 16;
  static constexpr int kTiles = Height / 16;

  // Of lane 4 g + t, sums[tile][j][2 h + q] is row 16 tile + 8 h + g and column 8 t + 4 q + j.
  using Sums = float[kTiles][4][4];
  using Shared = float[kWarps][Height][kColumns + 4];

  __device__ static int warp() { return static_cast<int>(threadIdx.x / kWarp); }
  __device__ static int g() { return static_cast<int>(threadIdx.x % kWarp / 4); }
  __device__ static int t() { return static_cast<int>(threadIdx.x % 4); }

  __device__ static Shared& shared() {
    __shared__ __align__(16) Shared of_warps;
    return of_warps;
  }

  // The instruction's terms and columns may stand for any of ours, so they are chosen to make each
  // load a quad: its terms 2 t, 2 t + 1, 2 t + 8 and 2 t + 9 are our 4 t to 4 t + 3, and column g
  // of the j-th instruction is our 4 g + j.
  template <class Left, class Right>
  __device__ static void add_in_bf16(Left a, Right b, int k, int column, Sums& sums) {
    float right[4][4];
    b.square(k + 4 * t(), column + 4 * g(), right);
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
      float upper[4];
      float lower[4];
      a.run(16 * tile + g(), k + 4 * t(), upper);
      a.run(16 * tile + 8 + g(), k + 4 * t(), lower);
      const Pair left[4] = {to_pair(upper[0], upper[1]), to_pair(lower[0], lower[1]),
                            to_pair(upper[2], upper[3]), to_pair(lower[2], lower[3])};
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        multiply_add(sums[tile][j], left, to_pair(right[0][j], right[1][j]),
                     to_pair(right[2][j], right[3][j]));
      }
    }
  }

  template <class Left, class Right>
  __device__ static void add_in_fp32(Left a, Right b, int first, int column, Sums& sums) {
#pragma unroll 1
    for (int k = first; k < first + kDepth; k += 4) {
      float right[2][4][4];
      b.square(k, column + 8 * t(), right[0]);
      b.square(k, column + 8 * t() + 4, right[1]);
#pragma unroll
      for (int half = 0; half < 2 * kTiles; ++half) {
        float left[4];
        a.run(8 * half + g(), k, left);
#pragma unroll
        for (int c = 0; c < 8; ++c) {
          float& sum = sums[half / 2][c % 4][half % 2 * 2 + c / 4];
#pragma unroll
          for (int i = 0; i < 4; ++i) sum = fmaf(left[i], right[c / 4][i][c % 4], sum);
        }
      }
    }
  }

  __device__ static void share(const Sums& sums) {
#pragma unroll
    for (int quad = 0; quad < 4 * kTiles; ++quad) {
      const float (&own)[4][4] = sums[quad / 4];
      const int i = quad % 4;
      At{8 * t() + quad % 2 * 4}.store(shared()[warp()][quad / 2 * 8 + g()],
                                       make_float4(own[0][i], own[1][i], own[2][i], own[3][i]));
    }
  }

  template <class Finish>
  __device__ static void add_slices(int groups, int columns, Finish finish) {
#pragma unroll 1
    for (int r = team_number(); r < Height; r += kTeams) {
      Team<HalfWarp>::each(columns, [&](At at) {
        Quad sum = 0.F;
        for (int other = at.column / kColumns; other < kWarps; other += groups) {
          sum = sum + At{at.column % kColumns}.load(shared()[other][r]);
        }
        finish(at.column, r, sum);
      });
    }
  }
};

}  // namespace hyperclr::cuda
