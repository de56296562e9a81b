// The passes of cuda_passes.cuh in bf16, on the tensor cores.
#include "kernels/cuda/mma.cuh"
#include "kernels/loss/cuda_passes.cuh"

namespace hyperclr::cuda {
namespace {

static_assert(kOwnedRows == kQueryTile);

__device__ float exponential(float x) { return power_of_two(x * 1.442695041F); }

struct Factors {
  Packed candidates;
  Packed queries;
};

struct PackFactors {
  Rows rows;
  Logits logits;
  int32_t candidate_room;
  Factors packed;

  Uses uses() const {
    return Uses().any(logits.candidate_rows, logits.candidates, logits.query_rows, logits.queries,
                      packed.candidates);
  }

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    if (r < candidate_room) {
      pack_row(team, {logits.candidates, logits.candidate_rows.size()}, r, packed.candidates);
    } else {
      pack_row(team, {logits.queries, logits.query_rows.size()}, r - candidate_room,
               packed.queries);
    }
  }
};

// What arrives in shared memory with a walked tile.
struct alignas(16) Notes {
  float numbers[kQueryTile];       // one for each walked row
  uint32_t hidden[2][kQueryTile];  // the halves of each candidate's Word

  // Zeros stand in for null `values`, and `padding` for those past the end.
  __device__ void fetch_numbers(const float* values, int32_t first, int32_t end, float padding) {
    const auto i = static_cast<int32_t>(threadIdx.x);
    if (i >= kQueryTile) return;
    if (values != nullptr && first + i < end) {
      __pipeline_memcpy_async(&numbers[i], &values[first + i], sizeof(float));
    } else {
      numbers[i] = first + i < end ? 0 : padding;
    }
  }

  __device__ void fetch_hidden(const Logits& logits, int32_t query, int32_t first, int32_t end) {
    const auto i = static_cast<int32_t>(threadIdx.x / 2);
    uint32_t* half = &hidden[threadIdx.x % 2][i];
    if (logits.hidden && first + i < end) {
      const Word* word = &logits.hidden[query / kQueryTile][first + i];
      __pipeline_memcpy_async(half, reinterpret_cast<const uint32_t*>(word) + threadIdx.x % 2, 4);
    } else {
      *half = 0;
    }
  }

  __device__ Word word(int c) const { return Word{hidden[1][c]} << 32 | hidden[0][c]; }
};

// A logit starts as its offset, or as impossible if it is hidden or pads the tile.
template <int Width>
__global__ void __launch_bounds__(kTensorThreads, TensorTiles<Width>::kResident)
    tensor_loss_by_query(const Logits logits, const Factors packed, const QuerySlices slices) {
  using Tiles = TensorTiles<Width>;
  using Scores = typename Tiles::Scores;
  __shared__ Notes notes[2];
  const int32_t queries = logits.query_rows.size();
  const int32_t candidates = logits.candidate_rows.size();
  const int32_t top = static_cast<int32_t>(blockIdx.x) * kOwnedRows;
  const int left = static_cast<int>(blockIdx.z) * Tiles::kSpan;
  if (top >= queries) return;

  const Tiles tiles(packed.queries.from_row(top));
  float most[2] = {kLowest, kLowest};
  float total[2] = {};  // of this thread's columns
  typename Tiles::Sums sums;
  const auto fetch_notes = [&](int32_t first, int buffer) {
    notes[buffer].fetch_numbers(logits.offsets, first, candidates, kImpossible);
    notes[buffer].fetch_hidden(logits, top, first, candidates);
  };
  Tiles::walk(packed.candidates, candidates, fetch_notes, [&](int32_t, int buffer) {
    const uint32_t* hidden = notes[buffer].hidden[Scores::row(0) / 32];
    Scores scores;
    scores.for_each([&](int i, int c, float& s) {
      const float offset = notes[buffer].numbers[c];
      s = (hidden[c] & 1U << Scores::row(i) % 32) != 0 ? kImpossible : offset;
    });
    tiles.add_dots(buffer, scores);

    float shrink[2] = {most[0], most[1]};
    scores.for_each([&](int i, int, float s) { most[i] = fmaxf(most[i], s); });
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      most[i] = Scores::across_row(most[i], Max{});
      shrink[i] = exponential(shrink[i] - most[i]);
      total[i] *= shrink[i];
    }
    sums.for_each([&](int i, int, float& sum) { sum *= shrink[i]; });
    scores.for_each([&](int i, int, float& s) { total[i] += s = exponential(s - most[i]); });
    Tiles::weigh(scores, buffer, left, sums);
  });

#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int32_t q = top + Scores::row(i);
    total[i] = Scores::across_row(total[i], Add{});
    if (q < queries && left == 0 && Scores::leads_row()) slices.note(q, most[i], total[i]);
  }
  sums.store(my_slice(slices.sums), queries, top, left);
}

// A query that pads the tile has an infinite total, and so no weight.
template <int Width>
__global__ void __launch_bounds__(kTensorThreads, TensorTiles<Width>::kResident)
    tensor_loss_by_candidate(const LogSumExp op, const Factors packed,
                             const CandidateSlices slices) {
  using Tiles = TensorTiles<Width>;
  using Scores = typename Tiles::Scores;
  __shared__ Notes notes[2];
  const int32_t queries = op.logits.query_rows.size();
  const int32_t candidates = op.logits.candidate_rows.size();
  const int32_t top = static_cast<int32_t>(blockIdx.x) * kOwnedRows;
  const int left = static_cast<int>(blockIdx.z) * Tiles::kSpan;
  if (top >= candidates) return;

  const Tiles tiles(packed.candidates.from_row(top));
  const auto offset = [&](int i) {
    return op.logits.offset(lesser(top + Scores::row(i), candidates - 1));
  };
  const float offsets[2] = {offset(0), offset(1)};
  typename Tiles::Sums sums;
  const auto fetch_notes = [&](int32_t first, int buffer) {
    notes[buffer].fetch_numbers(op.log_totals, first, queries, INFINITY);
    notes[buffer].fetch_hidden(op.logits, first, top, candidates);
  };
  Tiles::walk(packed.queries, queries, fetch_notes, [&](int32_t first, int buffer) {
    // Shifted to this thread's first query, so that each test below is of a constant bit.
    const int shift = first % kQueryTile + Scores::column(0);
    const Word hidden[2] = {notes[buffer].word(Scores::row(0)) >> shift,
                            notes[buffer].word(Scores::row(1)) >> shift};
    Scores scores;
    scores.for_each([&](int i, int q, float& s) {
      s = (hidden[i] >> (q - Scores::column(0)) & 1) != 0 ? kImpossible : offsets[i];
    });
    tiles.add_dots(buffer, scores);
    scores.for_each([&](int, int q, float& s) { s = exponential(s - notes[buffer].numbers[q]); });
    Tiles::weigh(scores, buffer, left, sums);
  });

  const float weight = op.weight / op.logits.query_rows.divisor();
  sums.for_each([&](int, int, float& sum) { sum *= weight; });
  sums.store(slices.destination(), candidates, top, left);
  slices.join<kTensorThreads, Tiles::kSpan>(candidates, top, left);
}

}  // namespace

void run_on_tensor_cores(const LogSumExp& op, CudaDevice& device) {
  with_packed_width(op.logits.queries.width, [&](auto width) {
    using Tiles = TensorTiles<width>;
    auto scratch = device.scratch();
    const Tiling tiling{
        .walked_rows = Tiles::kRows,
        .span = Tiles::kSpan,
        .resident_by_query = resident_blocks<kTensorThreads>(tensor_loss_by_query<width>),
        .resident_by_candidate = resident_blocks<kTensorThreads>(tensor_loss_by_candidate<width>)};
    Passes passes(op, tiling, device, scratch);
    const int32_t room = round_up(op.logits.candidate_rows.capacity, kOwnedRows);
    const Rows both{room + round_up(op.logits.query_rows.capacity, kOwnedRows)};
    const Packed candidates{scratch.take<Pair>(both.capacity * size_t{width / 2}), width / 2};
    const Factors packed{candidates, candidates.from_row(room)};
    launch_rows(device, PackFactors{both, op.logits, room, packed});
    launch<kTensorThreads>(device, passes.by_query.any(read(candidates)),
                           tensor_loss_by_query<width>, passes.query_grid, op.logits, packed,
                           passes.queries);
    join_query_slices(op, passes, device);
    launch<kTensorThreads>(device, passes.by_candidate.any(read(candidates)),
                           tensor_loss_by_candidate<width>, passes.candidate_grid, op, packed,
                           passes.candidates);
  });
}

}  // namespace hyperclr::cuda
