// Two passes that store no logits. The first owns a tile of queries and a slice of the candidates,
// and yields the totals and the queries' gradient. The second owns a tile of candidates, and
// scores it again for theirs.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tiles.cuh"

namespace hyperclr::cuda {
namespace {

constexpr int kTile = kQueryTile;
using Tile = Tiles<kTile>;

// Each slice's softmax, relative to its own maximum. Slice s of query q is row q × count + s.
struct Slices {
  int32_t count;
  float* tops;
  float* totals;
  Out sums;  // Σ exp(s - top) candidate
};

__device__ float logit(const Logits& logits, float product, int32_t q, int32_t c) {
  const bool hidden = logits.hidden && (logits.hidden[q / kTile][c] >> q % kTile & 1) != 0;
  return hidden ? kImpossible : product + logits.offset(c);
}

// A block sums `Span` tiles of the embedding's columns; blockIdx.z says which.
template <int Span>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    by_query(const Logits logits, const Slices slices) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared);
  const Slab queries{logits.queries, logits.query_rows.size()};
  const Slab candidates{logits.candidates, logits.candidate_rows.size()};
  const int top = static_cast<int>(blockIdx.x) * kTile;
  const int slice = static_cast<int>(blockIdx.y);
  const int left = static_cast<int>(blockIdx.z) * Span * kTile;
  if (top >= queries.rows) return;

  Tile::RunningSoftmax softmax;
  Tile::Fragment sums[Span];
  for (int first = slice * kTile; first < candidates.rows; first += slices.count * kTile) {
    auto scores = tile.dots(queries.from_row(top), candidates.from_row(first));
    Tile::for_each([&](int i, int j) {
      const int c = first + Tile::column(j);
      float& s = scores.at[i][j];
      s = c < candidates.rows ? logit(logits, s, top + Tile::row(i), c) : kImpossible;
    });
    softmax.absorb(scores, sums);
#pragma unroll
    for (int k = 0; k < Span; ++k) {
      tile.weigh(scores, candidates.from_row(first), left + k * kTile, sums[k]);
    }
  }

  const Out mine{slices.sums[slice], slices.sums.width, slices.sums.stride * slices.count};
#pragma unroll
  for (int k = 0; k < Span; ++k) Tile::store(sums[k], {mine}, queries.rows, top, left + k * kTile);
#pragma unroll
  for (int i = 0; i < Tile::kEach; ++i) {
    const int q = top + Tile::row(i);
    if (q < queries.rows && left == 0 && Tile::leads_row()) {
      slices.tops[q * slices.count + slice] = softmax.top[i];
      slices.totals[q * slices.count + slice] = softmax.total[i];
    }
  }
}

struct JoinSlices {
  Rows rows;
  Slices slices;
  float weight;
  float* log_totals;
  Sink dqueries;

  template <class Team>
  __device__ void row(Team team, int32_t q) const {
    const int first = q * slices.count;
    const int end = first + slices.count;
    float top = kLowest;
    for (int s = first; s < end; ++s) top = fmaxf(top, slices.tops[s]);
    float total = 0;
    for (int s = first; s < end; ++s) total += __expf(slices.tops[s] - top) * slices.totals[s];
    team.once([&] { log_totals[q] = top + logf(total); });
    team.each(slices.sums.width, [&](At at) {
      Quad sum = 0.F;
      for (int s = first; s < end; ++s) {
        sum = sum + __expf(slices.tops[s] - top) * at.load(slices.sums[s]);
      }
      put(at, dqueries[q], weight / (total * static_cast<float>(rows.size())) * sum);
    });
  }
};

template <int Span>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) by_candidate(const LogSumExp op) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared);
  const Slab queries{op.logits.queries, op.logits.query_rows.size()};
  const Slab candidates{op.logits.candidates, op.logits.candidate_rows.size()};
  const int top = static_cast<int>(blockIdx.x) * kTile;
  const int left = static_cast<int>(blockIdx.z) * Span * kTile;
  if (top >= candidates.rows) return;

  const float weight = op.weight / static_cast<float>(queries.rows);
  Tile::Fragment sums[Span];
  for (int first = 0; first < queries.rows; first += kTile) {
    auto scores = tile.dots(candidates.from_row(top), queries.from_row(first));
    Tile::for_each([&](int i, int j) {
      const int c = top + Tile::row(i);
      const int q = first + Tile::column(j);
      float& s = scores.at[i][j];
      const bool inside = c < candidates.rows && q < queries.rows;
      s = inside ? weight * __expf(logit(op.logits, s, q, c) - op.log_totals[q]) : 0.F;
    });
#pragma unroll
    for (int k = 0; k < Span; ++k) {
      tile.weigh(scores, queries.from_row(first), left + k * kTile, sums[k]);
    }
  }
#pragma unroll
  for (int k = 0; k < Span; ++k) {
    Tile::store(sums[k], op.dcandidates, candidates.rows, top, left + k * kTile);
  }
}

template <int Span>
void run_passes(const LogSumExp& op, CudaDevice& device) {
  // A batch has too few query tiles to fill a GPU. The split depends on shapes alone.
  constexpr int kBlocksWanted = 512;
  const Logits& logits = op.logits;
  const int dim = logits.queries.width;
  const int spans = ceil_div(dim, Span * kTile);
  const int query_tiles = ceil_div(logits.query_rows.capacity, kTile);
  const int candidate_tiles = ceil_div(logits.candidate_rows.capacity, kTile);
  const int count = lesser(candidate_tiles, ceil_div(kBlocksWanted, query_tiles * spans));
  const int32_t rows = logits.query_rows.capacity * count;
  auto scratch = device.scratch();
  const Slices slices{count, scratch.take<float>(rows), scratch.take<float>(rows),
                      scratch.matrix(rows, dim)};
  launch(device, by_query<Span>, dim3(query_tiles, count, spans), logits, slices);
  launch_rows(device, JoinSlices{logits.query_rows, slices, op.weight, op.log_totals, op.dqueries});
  launch(device, by_candidate<Span>, dim3(candidate_tiles, 1, spans), op);
}

}  // namespace

void run_tiles(const LogSumExp& op, CudaDevice& device) {
  op.logits.queries.width <= kTile ? run_passes<1>(op, device) : run_passes<2>(op, device);
}

}  // namespace hyperclr::cuda
