// Two passes that store no logits. In the first a block owns a tile of queries and walks over the
// candidates, for the totals and the queries' gradient. In the second it owns a tile of candidates,
// and scores it again for theirs. Either has too few tiles to fill a GPU, so blocks share each walk
// in slices. blockIdx.x is the owned tile, y the slice, and z picks a span of the columns.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {

// The rows of this block's slice, in a matrix where slice s of row r is row r × gridDim.y + s.
__device__ inline Sink my_slice(Out all) {
  return {{all[blockIdx.y], all.width, all.stride * static_cast<int32_t>(gridDim.y)}};
}

// Each slice's softmax, relative to its own maximum.
struct QuerySlices {
  int32_t count;
  float* tops;
  float* totals;
  Out sums;  // Σ exp(s - top) candidate

  __device__ void note(int32_t q, float top, float total) const {
    tops[q * count + blockIdx.y] = top;
    totals[q * count + blockIdx.y] = total;
  }
};

// Each slice's share of the candidates' gradient.
struct CandidateSlices {
  int32_t count;
  Out shares;
  LastBlock last;
  Sink y;

  __device__ Sink destination() const { return count == 1 ? y : my_slice(shares); }

  // The whole block calls this, once it has written its share.
  template <int Threads, int Span>
  __device__ void join(int32_t rows, int32_t top, int left) const {
    constexpr int kAcross = Span / 4;  // threads on a row
    constexpr int kDown = Threads / kAcross;
    if (count == 1 || !last.is_this_one()) return;
    const At at{left + static_cast<int>(threadIdx.x % kAcross) * 4};
    if (at.column >= shares.width) return;
    const auto each_row = [&](auto body) {
#pragma unroll
      for (int i = 0; i < kQueryTile / kDown; ++i) {
        const int32_t c = top + i * kDown + static_cast<int>(threadIdx.x / kAcross);
        if (c < rows) body(i, c);
      }
    };
    // A thread's rows advance together, so that their loads overlap.
    float4 sums[kQueryTile / kDown] = {};
    if (y.add) each_row([&](int i, int32_t c) { sums[i] = at.load(y.matrix[c]).v; });
#pragma unroll 1
    for (int s = 0; s < count; ++s) {
      each_row([&](int i, int32_t c) { sums[i] = (sums[i] + at.load(shares[c * count + s])).v; });
    }
    each_row([&](int i, int32_t c) { at.store(y.matrix[c], sums[i]); });
  }
};

// How one pair of kernels divides the work.
struct Tiling {
  int walked_rows;
  int span;
  int resident_by_query;  // blocks on a multiprocessor
  int resident_by_candidate;
};

// The grids, and the memory between the passes. They follow from the shapes and the GPU alone.
struct Passes {
  Passes(const LogSumExp& op, Tiling tiling, CudaDevice& device, Arena::Scope& scratch);

  dim3 query_grid;
  dim3 candidate_grid;
  QuerySlices queries;
  CandidateSlices candidates;
  Uses by_query;
  Uses by_candidate;
};

// Runs between the passes: writes the totals and the queries' gradient.
void join_query_slices(const LogSumExp& op, const Passes& passes, CudaDevice& device);

void run_on_tensor_cores(const LogSumExp& op, CudaDevice& device);

}  // namespace hyperclr::cuda
