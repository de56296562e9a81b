// Tiles of a bf16 product on the tensor cores, as in FlashAttention-2. A block owns 64 rows of one
// matrix, and each of its four warps keeps 16 of them in registers. It walks over tiles of another
// matrix, which arrive in shared memory while the one before is in use. Scores stay in registers,
// laid out so that they can be the left factor of a second product.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <stdexcept>
#include <type_traits>

#include "kernels/cuda/instructions.cuh"
#include "kernels/cuda/tiles.cuh"

namespace hyperclr::cuda {

inline constexpr int kTensorThreads = 4 * kWarp;
inline constexpr int kOwnedRows = 64;

// Both matrices are packed: rounded to bf16, and padded with zeros to a multiple of kOwnedRows
// rows, and to a width that kernels are compiled for.
using Packed = Matrix<Pair>;

// Calls `body` with that width, as a constant.
template <int Width = 32, class Body>
void with_packed_width(int dim, Body body) {
  if constexpr (Width < 512) {
    if (dim > Width) return with_packed_width<2 * Width>(dim, body);
  }
  if (dim > Width) throw std::length_error("rows of over 512 numbers do not fit the tensor cores");
  body(std::integral_constant<int, Width>{});
}

template <class Team>
__device__ void pack_row(Team team, Slab from, int32_t r, Packed to) {
  team.each(2 * to.width, [&](At at) {
    const bool inside = r < from.rows && at.column < from.matrix.width;
    const float4 x = (inside ? at.load(from.matrix[r]) : At::zero()).v;
    *reinterpret_cast<uint2*>(to[r] + at.column / 2) =
        make_uint2(to_pair(x.x, x.y), to_pair(x.z, x.w));
  });
}

// One thread's share of the owned rows of a product: two rows, and two of every eight columns.
template <int Columns>
struct Strip {
  float at[Columns / 8][4] = {};

  __device__ static int row(int i) {
    return static_cast<int>(threadIdx.x / kWarp * 16 + threadIdx.x % kWarp / 4) + 8 * i;
  }
  __device__ static int column(int j) { return 8 * j + static_cast<int>(threadIdx.x % 4 * 2); }
  __device__ static bool leads_row() { return threadIdx.x % 4 == 0; }

  // Calls body(i, column, value) for each value, which lies in row(i).
  template <class Body>
  __device__ void for_each(Body body) {
#pragma unroll
    for (int j = 0; j < Columns / 8; ++j) {
#pragma unroll
      for (int k = 0; k < 4; ++k) body(k / 2, column(j) + k % 2, at[j][k]);
    }
  }

  template <class Join>
  __device__ static float across_row(float value, Join join) {
    return join_lanes<4>(kWholeWarp, value, join);
  }

  // Writes the tile of y whose corner is (top, left), as far as y has `rows` rows.
  __device__ void store(Sink y, int32_t rows, int32_t top, int left) {
    const Out to = y.matrix.from_row(top).columns(left, y.matrix.width - left);
    const auto inside = [&](int i, int c) { return top + row(i) < rows && c < to.width; };
    // All the reads come first: the compiler will not move one above a write.
    if (y.add) for_each([&](int i, int c, float& x) { x += inside(i, c) ? to[row(i)][c] : 0; });
    const bool aligned = reinterpret_cast<uintptr_t>(to.data) % 8 == 0 && to.stride % 2 == 0;
    if (aligned && to.width >= Columns && top + row(1) < rows) {
#pragma unroll
      for (int j = 0; j < Columns / 8; ++j) {
        *reinterpret_cast<float2*>(&to[row(0)][column(j)]) = make_float2(at[j][0], at[j][1]);
        *reinterpret_cast<float2*>(&to[row(1)][column(j)]) = make_float2(at[j][2], at[j][3]);
      }
    } else {
      for_each([&](int i, int c, float x) {
        if (inside(i, c)) to[row(i)][c] = x;
      });
    }
  }
};

template <int Width>
class TensorTiles {
 public:
  // The rows of a walked tile. Its scores must fit in registers, and two tiles in the 48 KiB of
  // shared memory that any block may have.
  static constexpr int kRows = lesser(64, 8192 / Width);
  // The columns of a second product that fit in registers. Wider ones take several blocks.
  static constexpr int kSpan = lesser(Width, 128);
  // The blocks that a multiprocessor should have registers for. Three leave a thread 168 registers,
  // and two leave it 255.
  static constexpr int kResident = Width <= 128 ? 3 : 2;

  using Scores = Strip<kRows>;
  using Sums = Strip<kSpan>;

  // Takes the first rows of `owned`.
  __device__ explicit TensorTiles(Packed owned) {
    const Pair* mine = owned[Scores::row(0)] + Scores::column(0) / 2;
#pragma unroll
    for (int k = 0; k < Width / 16; ++k) {
#pragma unroll
      for (int m = 0; m < 4; ++m) owned_[k][m] = mine[m % 2 * 8 * (Width / 2) + 8 * k + m / 2 * 4];
    }
  }

  // Calls use(first row, buffer) for this block's tiles: blockIdx.y, and every gridDim.y-th after
  // it. fetch_more(first row, buffer) may start copies of its own, which arrive with the tile.
  template <class FetchMore, class Use>
  __device__ static void walk(Packed walked, int32_t rows, FetchMore fetch_more, Use use) {
    const auto fetch = [&](int32_t first, int buffer) {
      if (first >= rows) return;
      fetch_tile(walked[first], buffer);
      fetch_more(first, buffer);
      __pipeline_commit();
    };
    const int32_t step = static_cast<int32_t>(gridDim.y) * kRows;
    int32_t first = static_cast<int32_t>(blockIdx.y) * kRows;
    fetch(first, 0);
    for (int buffer = 0; first < rows; first += step, buffer ^= 1) {
      __pipeline_wait_prior(0);
      __syncthreads();  // this tile has arrived, and no warp still reads the one before
      fetch(first + step, buffer ^ 1);
      use(first, buffer);
    }
  }

  // scores += owned × tileᵀ
  __device__ void add_dots(int buffer, Scores& scores) const {
    const Pair* mine = &tile(buffer)[lane() / 16 * 8 + lane() % 8][lane() / 8 % 2 * 4];
#pragma unroll
    for (int k = 0; k < Width / 16; ++k) {
#pragma unroll
      for (int j = 0; j < kRows / 16; ++j) {
        Pair b[4];
        load_matrices(b, mine + 16 * j * kStride + 8 * k);
        multiply_add(scores.at[2 * j], owned_[k], b[0], b[1]);
        multiply_add(scores.at[2 * j + 1], owned_[k], b[2], b[3]);
      }
    }
  }

  // sums += weights × the tile's columns from `left` on
  __device__ static void weigh(const Scores& weights, int buffer, int left, Sums& sums) {
    const Pair* mine = &tile(buffer)[lane() % 16][left / 2 + lane() / 16 * 4];
#pragma unroll
    for (int k = 0; k < kRows / 16; ++k) {
      const float* low = weights.at[2 * k];
      const float* high = weights.at[2 * k + 1];
      const Pair a[4] = {to_pair(low[0], low[1]), to_pair(low[2], low[3]),
                         to_pair(high[0], high[1]), to_pair(high[2], high[3])};
#pragma unroll
      for (int j = 0; j < kSpan / 16; ++j) {
        Pair b[4];
        load_transposes(b, mine + 16 * k * kStride + 8 * j);
        multiply_add(sums.at[2 * j], a, b[0], b[1]);
        multiply_add(sums.at[2 * j + 1], a, b[2], b[3]);
      }
    }
  }

 private:
  // Padding by 16 bytes puts the eight rows of a matrix in different banks.
  static constexpr int kStride = Width / 2 + 4;
  using Tile = Pair[kRows][kStride];

  __device__ static int lane() { return static_cast<int>(threadIdx.x % kWarp); }

  __device__ static Tile& tile(int buffer) {
    __shared__ __align__(16) Tile tiles[2];
    return tiles[buffer];
  }

  __device__ static void fetch_tile(const Pair* from, int buffer) {
    constexpr unsigned kAcross = Width / 8;  // threads on a row, with 16 bytes each
    Pair* to = &tile(buffer)[threadIdx.x / kAcross][threadIdx.x % kAcross * 4];
#pragma unroll
    for (int r = 0; r < kRows; r += kTensorThreads / kAcross) {
      __pipeline_memcpy_async(to + r * kStride, from + 4 * threadIdx.x + r * (Width / 2), 16);
    }
  }

  Pair owned_[Width / 16][4];
};

}  // namespace hyperclr::cuda
