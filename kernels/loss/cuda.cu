// The passes of cuda_passes.cuh in fp32 arithmetic, which every GPU has.
#include "kernels/cuda/tiles.cuh"
#include "kernels/loss/cuda_passes.cuh"

namespace hyperclr::cuda {
namespace {

constexpr int kTile = kQueryTile;
using Tile = Tiles<kTile>;

__device__ float logit(const Logits& logits, float product, int32_t q, int32_t c) {
  const bool hidden = logits.hidden && (logits.hidden[q / kTile][c] >> q % kTile & 1) != 0;
  return hidden ? kImpossible : product + logits.offset(c);
}

// A block's place in the grid. It sums `Span` tiles of the embedding's columns.
template <int Span>
struct Block {
  int32_t top = static_cast<int32_t>(blockIdx.x) * kTile;
  int32_t start = static_cast<int32_t>(blockIdx.y) * kTile;
  int32_t step = static_cast<int32_t>(gridDim.y) * kTile;
  int left = static_cast<int>(blockIdx.z) * Span * kTile;
  Tile::Fragment sums[Span];

  __device__ void weigh(const Tile& tile, const Tile::Fragment& weights, Slab walked) {
#pragma unroll
    for (int k = 0; k < Span; ++k) tile.weigh(weights, walked, left + k * kTile, sums[k]);
  }

  __device__ void store(Sink y, int32_t rows) const {
#pragma unroll
    for (int k = 0; k < Span; ++k) Tile::store(sums[k], y, rows, top, left + k * kTile);
  }
};

template <int Span>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    loss_by_query(const Logits logits, const QuerySlices slices) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared, logits.precision);
  const Slab queries{logits.queries, logits.query_rows.size()};
  const Slab candidates{logits.candidates, logits.candidate_rows.size()};
  Block<Span> block;
  if (block.top >= queries.rows) return;

  Tile::RunningSoftmax softmax;
  for (int first = block.start; first < candidates.rows; first += block.step) {
    auto scores = tile.dots(queries.from_row(block.top), candidates.from_row(first));
    Tile::for_each([&](int i, int j) {
      const int c = first + Tile::column(j);
      float& s = scores.at[i][j];
      s = c < candidates.rows ? logit(logits, s, block.top + Tile::row(i), c) : kImpossible;
    });
    softmax.absorb(scores, block.sums);
    block.weigh(tile, scores, candidates.from_row(first));
  }

  block.store(my_slice(slices.sums), queries.rows);
#pragma unroll
  for (int i = 0; i < Tile::kEach; ++i) {
    const int q = block.top + Tile::row(i);
    if (q < queries.rows && block.left == 0 && Tile::leads_row()) {
      slices.note(q, softmax.top[i], softmax.total[i]);
    }
  }
}

template <int Span>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    loss_by_candidate(const LogSumExp op, const CandidateSlices slices) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared, op.logits.precision);
  const Slab queries{op.logits.queries, op.logits.query_rows.size()};
  const Slab candidates{op.logits.candidates, op.logits.candidate_rows.size()};
  Block<Span> block;
  if (block.top >= candidates.rows) return;

  const float weight = op.weight / op.logits.query_rows.divisor();
  for (int first = block.start; first < queries.rows; first += block.step) {
    auto scores = tile.dots(candidates.from_row(block.top), queries.from_row(first));
    Tile::for_each([&](int i, int j) {
      const int c = block.top + Tile::row(i);
      const int q = first + Tile::column(j);
      float& s = scores.at[i][j];
      const bool inside = c < candidates.rows && q < queries.rows;
      s = inside ? weight * __expf(logit(op.logits, s, q, c) - op.log_totals[q]) : 0.F;
    });
    block.weigh(tile, scores, queries.from_row(first));
  }
  block.store(slices.destination(), candidates.rows);
  slices.join<kBlockThreads, Span * kTile>(candidates.rows, block.top, block.left);
}

template <int Span>
void run_passes(const LogSumExp& op, CudaDevice& device) {
  auto scratch = device.scratch();
  const Passes passes(op,
                      {.walked_rows = kTile,
                       .span = Span * kTile,
                       .resident_by_query = resident_blocks(loss_by_query<Span>),
                       .resident_by_candidate = resident_blocks(loss_by_candidate<Span>)},
                      device, scratch);
  launch(device, passes.by_query, loss_by_query<Span>, passes.query_grid, op.logits,
         passes.queries);
  join_query_slices(op, passes, device);
  launch(device, passes.by_candidate, loss_by_candidate<Span>, passes.candidate_grid, op,
         passes.candidates);
}

}  // namespace

void run_tiles(const LogSumExp& op, CudaDevice& device) {
  if (device.on_tensor_cores(op.logits.precision)) return run_on_tensor_cores(op, device);
  op.logits.queries.width <= kTile ? run_passes<1>(op, device) : run_passes<2>(op, device);
}

}  // namespace hyperclr::cuda
