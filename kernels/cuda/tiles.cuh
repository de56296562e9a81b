// Square tiles of a product, for the kernels whose scores must stay on the chip. A block's threads
// form a 16 × 16 grid. Each holds a few rows and columns of a tile in registers, and the operands
// pass through shared memory.
#pragma once

#include "kernels/common/matrix.h"
#include "kernels/common/precision.h"
#include "kernels/cuda/team.cuh"

namespace hyperclr::cuda {

// The first `rows` rows of a matrix. Whatever lies outside it reads as zero.
struct Slab {
  In matrix;
  int32_t rows;

  __device__ Slab from_row(int32_t row) const { return {matrix.from_row(row), rows - row}; }
};

template <int Size>
class Tiles {
  static constexpr int kSide = 16;
  // Padding by one quad keeps 16-byte reads of successive rows in different banks.
  using Staged = float[Size][Size + 4];

 public:
  static constexpr int kEach = Size / kSide;

  struct Shared {
    alignas(16) Staged left;
    alignas(16) Staged right;
  };

  // One thread's share of a tile: at[i][j] is row(i), column(j).
  struct Fragment {
    float at[kEach][kEach] = {};
  };

  // In bf16 the operands are rounded on their way in, and the arithmetic stays fp32.
  __device__ explicit Tiles(Shared& shared, Precision precision = Precision::fp32)
      : shared_(shared), precision_(precision) {}

  __device__ static int row(int i) { return static_cast<int>(threadIdx.x / kSide) * kEach + i; }
  __device__ static int column(int j) { return static_cast<int>(threadIdx.x % kSide) + kSide * j; }
  __device__ static bool leads_row() { return threadIdx.x % kSide == 0; }

  template <class Body>
  __device__ static void for_each(Body body) {
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
#pragma unroll
      for (int j = 0; j < kEach; ++j) body(i, j);
    }
  }

  // Joins one value from each of the threads that share a row.
  template <class Join>
  __device__ static float across_row(float value, Join join) {
    return join_lanes<kSide>(kWholeWarp, value, join);
  }

  // a bᵀ
  __device__ Fragment dots(Slab a, Slab b) const {
    Fragment sum;
    for (int first = 0; first < a.matrix.width; first += Size) {
      stage(a, first, shared_.left);
      stage(b, first, shared_.right);
      __syncthreads();
      const int depth = lesser(Size, a.matrix.width - first);
      for (int k = 0; k < depth; k += 4) {
        for_each([&](int i, int j) {
          const float4 x = At{k}.load(shared_.left[row(i)]).v;
          const float4 y = At{k}.load(shared_.right[column(j)]).v;
          sum.at[i][j] =
              fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, sum.at[i][j]))));
        });
      }
      __syncthreads();
    }
    return sum;
  }

  // sum += weights × the tile of b whose columns start at `first`
  __device__ void weigh(const Fragment& weights, Slab b, int first, Fragment& sum) const {
    for_each([&](int i, int j) { shared_.left[row(i)][column(j)] = operand(weights.at[i][j]); });
    stage(b, first, shared_.right);
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < Size; ++k) {
      for_each([&](int i, int j) {
        sum.at[i][j] = fmaf(shared_.left[row(i)][k], shared_.right[k][column(j)], sum.at[i][j]);
      });
    }
    __syncthreads();
  }

  // totals[i] += the numbers of row(i), one after another
  __device__ void add_rows(const Fragment& tile, float (&totals)[kEach]) const {
    for_each([&](int i, int j) { shared_.left[row(i)][column(j)] = tile.at[i][j]; });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      for (int k = 0; k < Size; ++k) totals[i] += shared_.left[row(i)][k];
    }
    __syncthreads();
  }

  // Writes the tile of y whose corner is (top, first), as far as y has `rows` rows.
  __device__ static void store(Fragment tile, Sink y, int32_t rows, int32_t top, int first) {
    const auto inside = [&](auto body) {
      for_each([&](int i, int j) {
        if (top + row(i) >= rows || first + column(j) >= y.matrix.width) return;
        body(tile.at[i][j], y.matrix[top + row(i)][first + column(j)]);
      });
    };
    // All the reads come first: the compiler will not move one above a write.
    if (y.add) inside([](float& value, const float& place) { value += place; });
    inside([](float value, float& place) { place = value; });
  }

  // A softmax over each row, fed one tile at a time. It keeps a running maximum, and rescales the
  // sums that were weighed under the one before.
  struct RunningSoftmax {
    float top[kEach];
    float total[kEach];

    __device__ RunningSoftmax() {
#pragma unroll
      for (int i = 0; i < kEach; ++i) top[i] = kLowest, total[i] = 0;
    }

    // Turns the scores into exp(score - top).
    template <int Count>
    __device__ void absorb(Fragment& scores, Fragment (&sums)[Count]) {
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        float most = top[i];
        for (const float score : scores.at[i]) most = fmaxf(most, score);
        most = across_row(most, Max{});
        const float shrink = __expf(top[i] - most);
        float added = 0;
        for (float& score : scores.at[i]) added += score = __expf(score - most);
        total[i] = total[i] * shrink + across_row(added, Add{});
        top[i] = most;
        for (Fragment& sum : sums) {
          for (float& value : sum.at[i]) value *= shrink;
        }
      }
    }
  };

 private:
  __device__ float operand(float x) const {
    return precision_ == Precision::bf16 ? round_to_bf16(x) : x;
  }

  __device__ void stage(Slab from, int first, Staged& to) const {
    const int c = static_cast<int>(threadIdx.x % Size);
    const bool inside = first + c < from.matrix.width;
#pragma unroll 4
    for (int r = static_cast<int>(threadIdx.x / Size); r < Size; r += kBlockThreads / Size) {
      to[r][c] = operand(inside && r < from.rows ? from.matrix[r][first + c] : 0.F);
    }
  }

  Shared& shared_;
  Precision precision_;
};

}  // namespace hyperclr::cuda
