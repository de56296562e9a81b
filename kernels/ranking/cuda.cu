// A block owns a tile of queries and walks over a slice of the candidates. Each logit is summed in
// one order, wherever its query lies in the batch. The tensor cores take the candidates packed, and
// the fp32 tiles take them as they are.
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/mma.cuh"

namespace hyperclr::cuda {
namespace {

static_assert(PackedCandidates::kRowUnit == kOwnedRows);

using Tile = Tiles<kOwnedRows>;

// A packed width is at most twice the padded dim, so the pairs fit.
Packed as_pairs(const PackedCandidates& candidates, int width) {
  return {reinterpret_cast<Pair*>(candidates.data), width / 2};
}

struct PackRows {
  Rows rows;
  Rows x_rows;
  In x;
  Packed packed;

  Uses uses() const { return Uses().any(x_rows, x, packed); }

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    pack_row(team, {x, x_rows.size()}, r, packed);
  }
};

void pack(CudaDevice& device, Rows rows, In x, Packed packed) {
  launch_rows(device, PackRows{{round_up(rows.capacity, kOwnedRows)}, rows, x, packed});
}

template <int Width>
__global__ void __launch_bounds__(kTensorThreads, TensorTiles<Width>::kResident)
    tensor_score(const ScoreCandidates op, const Packed queries, const Packed candidates) {
  using Tiles = TensorTiles<Width>;
  const int32_t rows = op.rows.size();
  const int32_t top = static_cast<int32_t>(blockIdx.x) * kOwnedRows;
  if (top >= rows) return;

  const Tiles tiles(queries.from_row(top));
  const auto nothing_more = [](int32_t, int) {};
  Tiles::walk(candidates, op.candidates.count, nothing_more, [&](int32_t first, int buffer) {
    typename Tiles::Scores scores;
    tiles.add_dots(buffer, scores);
    scores.store({op.logits.columns(0, op.candidates.count)}, rows, top, first);
  });
}

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) score(const ScoreCandidates op) {
  __shared__ Tile::Shared shared;
  const Tile tile(shared, op.candidates.precision);
  const Slab queries{op.queries, op.rows.size()};
  const Slab candidates{{op.candidates.data, op.candidates.dim}, op.candidates.count};
  const int32_t top = static_cast<int32_t>(blockIdx.x) * kOwnedRows;
  if (top >= queries.rows) return;

  const int32_t step = static_cast<int32_t>(gridDim.y) * kOwnedRows;
  for (int32_t first = static_cast<int32_t>(blockIdx.y) * kOwnedRows; first < candidates.rows;
       first += step) {
    Tile::store(tile.dots(queries.from_row(top), candidates.from_row(first)),
                {op.logits.columns(0, candidates.rows)}, queries.rows, top, first);
  }
}

using Entry = SelectBest::Entry;

__device__ bool is_better(Entry a, Entry b) {
  return a.score > b.score || (a.score == b.score && a.item < b.item);
}

// The best of every `step`-th item from `first`, among those that come after `bar`.
__device__ Entry best_after(Entry bar, const float* scores, int32_t items, int32_t first,
                            int32_t step) {
  Entry best;
  for (int32_t item = first; item < items; item += step) {
    const Entry entry{item, scores[item]};
    if (is_better(bar, entry) && is_better(entry, best)) best = entry;
  }
  return best;
}

__device__ Entry best_in_block(Entry own) {
  const float score = WholeBlock::join(own.score, Max{});
  const auto least = [](int32_t a, int32_t b) { return lesser(a, b); };
  return {WholeBlock::join(own.score == score ? own.item : INT32_MAX, least), score};
}

// Each thread holds the best of its share of a row. Once that is taken, the whole block looks for
// the next of that share.
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) take_best(const SelectBest op) {
  const auto r = static_cast<int32_t>(blockIdx.x);
  const auto thread = static_cast<int32_t>(threadIdx.x);
  if (r >= op.rows.size()) return;
  const float* scores = op.scores[r];
  Entry own = best_after({-1, INFINITY}, scores, op.scores.width, thread, kBlockThreads);
  for (int32_t place = 0; place < op.best.width; ++place) {
    const Entry taken = best_in_block(own);
    if (thread == 0) op.best[r][place] = taken;
    if (taken.item < 0) continue;
    const int32_t share = taken.item % kBlockThreads;
    const Entry next =
        best_in_block(best_after(taken, scores, op.scores.width, share + thread * kBlockThreads,
                                 kBlockThreads * kBlockThreads));
    if (thread == share) own = next;
  }
}

}  // namespace

void run_tiles(const SelectBest& op, CudaDevice& device) {
  launch(device, Uses().any(op.rows, op.scores, op.best), take_best, op.rows.capacity, op);
}

void run_tiles(const PackCandidates& op, CudaDevice& device) {
  const PackedCandidates& packed = op.packed;
  if (!device.on_tensor_cores(packed.precision)) {
    return launch_rows(device, Copy{{packed.count}, op.table, {{packed.data, packed.dim}}});
  }
  with_packed_width(packed.dim, [&](int width) {
    pack(device, {packed.count}, op.table, as_pairs(packed, width));
  });
}

void run_tiles(const ScoreCandidates& op, CudaDevice& device) {
  Uses uses = Uses().any(op.rows, op.queries, read(op.candidates.data), op.logits);
  const auto grid = [&](int walked_rows, int resident) {
    const int tiles = ceil_div(op.rows.capacity, kOwnedRows);
    const int walked_tiles = ceil_div(op.candidates.count, walked_rows);
    return dim3(tiles, device.slices(tiles, walked_tiles, resident));
  };
  if (!device.on_tensor_cores(op.candidates.precision)) {
    return launch(device, uses, score, grid(kOwnedRows, resident_blocks(score)), op);
  }
  with_packed_width(op.candidates.dim, [&](auto width) {
    using Tiles = TensorTiles<width>;
    auto scratch = device.scratch();
    const size_t room = round_up(op.rows.capacity, kOwnedRows);
    const Packed queries{scratch.take<Pair>(room * width / 2), width / 2};
    pack(device, op.rows, op.queries, queries);
    const int resident = resident_blocks<kTensorThreads>(tensor_score<width>);
    launch<kTensorThreads>(device, uses.any(read(queries)), tensor_score<width>,
                           grid(Tiles::kRows, resident), op, queries,
                           as_pairs(op.candidates, width));
  });
}

void run_tiles(const ScoreCandidatesBackward& op, CudaDevice& device) {
  const int32_t count = op.dlogits.width;
  device.multiply({op.dqueries}, op.rows, count, {op.dlogits, false}, {op.candidates, false});
  device.multiply(op.dcandidates, count, op.rows, {op.dlogits, true}, {op.queries, false});
}

}  // namespace hyperclr::cuda
