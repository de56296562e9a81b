// Grouping and sums, each in as few launches as its size allows.
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

using Lanes = Team<HalfWarp>;

// Unused and negative entries get the key past the last, which sorts them to the end.
__device__ int32_t sort_key(const Group& op, int32_t rows, int32_t entry) {
  const int32_t extra = entry - op.first_extra();
  const bool used = extra < 0 ? entry < rows * op.keys.width : extra < rows;
  const int32_t key = !used ? -1 : extra < 0 ? op.keys.data[entry] : op.extra_keys[extra];
  return key >= 0 ? key : op.key_count;
}

Uses uses_of(const Group& op) {
  return Uses().any(op.rows, op.keys, op.extra_keys, op.offsets, op.order);
}

// A batch's few entries are sorted by counting, in one launch. A block places those whose keys lie
// in its own range, one key to a thread, and each of its warps looks through a part of them all.
constexpr int32_t kMostCounted = 1 << 15;
constexpr int64_t kMostLooks = 1 << 24;

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) count_places(const Group op) {
  constexpr int kWarps = kBlockThreads / kWarp;
  __shared__ unsigned places[kWarps][kBlockThreads];
  __shared__ unsigned totals[kBlockThreads];
  const auto thread = static_cast<int32_t>(threadIdx.x);
  const int32_t warp = thread / kWarp, lane = thread % kWarp;
  const int32_t first_key = static_cast<int32_t>(blockIdx.x) * kBlockThreads;
  const int32_t keys = lesser(op.key_count - first_key, int32_t{kBlockThreads});
  const int32_t rows = op.rows.size();
  const int32_t part = round_up(ceil_div(op.size(), kWarps), int32_t{kWarp});
  const auto key_of = [&](int32_t entry) {
    return entry < op.size() ? sort_key(op, rows, entry) - first_key : keys;
  };

  for (auto& of_warp : places) of_warp[thread] = 0;
  __syncthreads();
  unsigned before = 0;
#pragma unroll 4
  for (int32_t entry = warp * part + lane; entry < (warp + 1) * part; entry += kWarp) {
    const int32_t key = key_of(entry);
    before += key < 0 ? 1 : 0;
    if (key >= 0 && key < keys) atomicAdd(&places[warp][key], 1U);
  }
  before = WholeBlock::join(before, Add{});

  totals[thread] = 0;
  for (auto& of_warp : places) totals[thread] += of_warp[thread];
  __syncthreads();
  for (int32_t key = 0; key < thread; ++key) before += totals[key];
  if (first_key + thread <= op.key_count)
    op.offsets[first_key + thread] = static_cast<int32_t>(before);
  for (auto& of_warp : places) {
    const unsigned count = of_warp[thread];
    of_warp[thread] = before;
    before += count;
  }
  __syncthreads();

  for (int32_t entry = warp * part + lane; entry < (warp + 1) * part; entry += kWarp) {
    const int32_t key = key_of(entry);
    const bool own = key >= 0 && key < keys;
    const unsigned alike = __match_any_sync(kWholeWarp, own ? key : -1);
    const unsigned place = own ? places[warp][key] + __popc(alike & ((1U << lane) - 1)) : 0;
    __syncwarp();
    if (own) op.order[place] = entry;
    if (own && alike >> lane == 1) places[warp][key] = place + 1;
    __syncwarp();
  }
}

struct NumberEntries {
  Rows rows;
  Group op;
  int32_t* keys;
  int32_t* entries;

  Uses uses() const { return uses_of(op).any(keys, entries); }

  __device__ void element(int32_t entry) const {
    keys[entry] = sort_key(op, op.rows.size(), entry);
    entries[entry] = entry;
  }
};

struct FindOffsets {
  Rows rows;
  const int32_t* sorted_keys;
  int32_t size;
  int32_t* offsets;

  Uses uses() const { return Uses().any(sorted_keys, offsets); }

  __device__ void element(int32_t key) const {
    offsets[key] = first_at_least(sorted_keys, size, key);
  }
};

// A team sums a short segment, and its whole block a long one. A hub could still keep one block
// busy while the rest wait. So where there may be one, all the entries are cut into chunks at fixed
// places, and each chunk that lies within one segment is summed beforehand.
constexpr int32_t kShort = 32;
constexpr int32_t kChunk = 512;
constexpr int32_t kHub = 16 * kChunk;

// sum + every `stride`-th term from `begin`
template <class Op, class Offset>
__device__ Quad add_terms(const Op& op, At at, int32_t r, Quad sum, Offset begin, Offset end,
                          int32_t stride) {
#pragma unroll 4
  for (Offset place = begin; place < end; place += stride) {
    sum = sum + op.terms.of(at, r, op.segments.entry(place));
  }
  return sum;
}

// For each quad of a row: adds up share(at) over the block's teams, and calls finish(at, sum).
template <class Share, class Finish>
__device__ void sum_in_block(int width, Share share, Finish finish) {
  for (int left = 0; left < width; left += 4 * HalfWarp::kSize) {
    const At at{left + 4 * Lanes::member()};
    const Quad sum = add_teams(at.column < width ? share(at) : At::zero());
    if (at.column < width && team_number() == 0) finish(at, sum);
  }
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    sum_chunks(const Op op, const Out sums) {
  const auto begin = static_cast<typename Op::Offset>(blockIdx.x) * kChunk;
  const int32_t bounds = op.segments.rows.size() + 1;
  const int32_t next = first_at_least(op.segments.offsets, bounds, begin + 1);
  if (next == bounds || op.segments.offsets[next] < begin + kChunk) return;
  sum_in_block(
      sums.width,
      [&](At at) {
        return add_terms(op, at, next - 1, 0.F, begin + team_number(), begin + kChunk, kTeams);
      },
      [&](At at, Quad sum) { at.store(sums[blockIdx.x], sum); });
}

template <class Op>
__device__ void sum_long_segment(const Op& op, In chunk_sums, int32_t r) {
  using Offset = typename Op::Offset;
  const Offset begin = op.segments.offsets[r];
  const Offset end = op.segments.offsets[r + 1];
  const Offset first_chunk = ceil_div<Offset>(begin, kChunk);
  const Offset last_chunk = chunk_sums ? end / kChunk : 0;
  const auto share = [&](At at) {
    Quad sum = 0.F;
    Offset rest = begin;
    if (first_chunk < last_chunk) {
      sum = add_terms(op, at, r, sum, begin + team_number(), first_chunk * kChunk, kTeams);
      for (Offset chunk = first_chunk + team_number(); chunk < last_chunk; chunk += kTeams) {
        sum = sum + at.load(chunk_sums[chunk]);
      }
      rest = last_chunk * kChunk;
    }
    return add_terms(op, at, r, sum, rest + team_number(), end, kTeams);
  };
  sum_in_block(op.y.matrix.width, share, [&](At at, Quad sum) { op.finish(at, r, sum); });
}

// A block's segments lie a grid apart, since long ones tend to be neighbours.
template <class Op>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    sum_segments(const Op op, const In chunk_sums) {
  __shared__ int32_t lengths[kTeams];
  const auto segment_of = [](int team) {
    return static_cast<int32_t>(team * gridDim.x + blockIdx.x);
  };
  const int32_t r = segment_of(team_number());
  const bool used = r < op.segments.rows.size();
  const auto begin = used ? op.segments.offsets[r] : 0;
  const auto end = used ? op.segments.offsets[r + 1] : 0;
  Lanes::once([&] { lengths[team_number()] = static_cast<int32_t>(end - begin); });
  __syncthreads();
  if (used && end - begin <= kShort && !op.leaves_alone(begin, end)) {
    Lanes::each(op.y.matrix.width,
                [&](At at) { op.finish(at, r, add_terms(op, at, r, 0.F, begin, end, 1)); });
  }
#pragma unroll 1
  for (int team = 0; team < kTeams; ++team) {
    if (lengths[team] > kShort) sum_long_segment(op, chunk_sums, segment_of(team));
  }
}

Uses uses_of(const WeightedRows& terms) { return Uses().any(terms.x, terms.weights); }

Uses uses_of(const EdgeGradients& terms) {
  const auto& [rows, forward, dy, dscores, dqueries] = terms.op;
  return Uses().any(forward.own, forward.keys, read(forward.alpha), dy, read(dscores),
                    read(dqueries));
}

template <class Op>
Uses uses_of_sums(const Op& op) {
  if constexpr (std::is_same_v<Op, SumSparseTerms>) {
    return {};
  } else {
    const auto& [segments, terms, y, scales, base] = op;
    return uses_of(terms)
        .any(segments.offsets, segments.entries, scales)
        .own(segments.rows, y, base);
  }
}

template <class Op>
void run_sums(const Op& op, CudaDevice& device) {
  Uses uses = uses_of_sums(op);
  auto scratch = device.scratch();
  Out chunk_sums;
  if (op.segments.longest > kHub) {
    const auto chunks = static_cast<int32_t>(op.segments.entry_capacity / kChunk);
    chunk_sums = scratch.matrix(chunks, op.y.matrix.width);
    launch(device, uses, sum_chunks<Op>, chunks, op, chunk_sums);
  }
  launch(device, uses, sum_segments<Op>, ceil_div(op.segments.rows.capacity, kTeams), op,
         In(chunk_sums));
}

// A block for each quad of columns.
struct SumColumns {
  static constexpr bool kLongRows = true;

  Rows rows;
  ColumnSums op;

  Uses uses() const {
    Uses uses;
    for (const auto& [x, total, factor] : {op.first, op.second})
      uses.own(op.rows, x, factor).any(total);
    return uses;
  }

  template <class Team>
  __device__ void row(Team team, int32_t quad) const {
    const bool first = 4 * quad < op.first.x.width;
    const ColumnSums::Part part = first ? op.first : op.second;
    const At at{first ? 4 * quad : 4 * quad - op.first.x.width};
    Quad sum = 0.F;
    team.spread(op.rows.size(), [&](int32_t r) { sum = sum + part.term(at, r); });
    const auto joined = [](float value) { return WholeBlock::join(value, Add{}); };
    const float x = joined(sum.v.x), y = joined(sum.v.y), z = joined(sum.v.z), w = joined(sum.v.w);
    team.once([&] { put(at, Sink::Row{part.total, true}, Quad(make_float4(x, y, z, w))); });
  }
};

}  // namespace

void run_tiles(const Group& op, CudaDevice& device) {
  const int32_t size = op.size();
  const int32_t blocks = op.key_count / kBlockThreads + 1;
  if (size <= kMostCounted && int64_t{size} * blocks <= kMostLooks) {
    return launch(device, uses_of(op), count_places, blocks, op);
  }
  auto scratch = device.scratch();
  auto* keys = scratch.take<int32_t>(size);
  auto* entries = scratch.take<int32_t>(size);
  auto* sorted_keys = scratch.take<int32_t>(size);
  const auto sort = [=, &device](void* workspace, size_t bytes) {  // a null one asks for its size
    check(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, entries, op.order,
                                          size, 0, bit_length(op.key_count), device.stream()),
          "sort");
    return bytes;
  };
  launch_rows(device, NumberEntries{{size}, op, keys, entries});
  const size_t bytes = sort(nullptr, 0);
  auto* workspace = scratch.take<std::byte>(bytes);
  device.submit({Uses().any(read(keys), read(entries), sorted_keys, op.order, workspace),
                 [=] { sort(workspace, bytes); }});
  launch_rows(device, FindOffsets{{op.key_count + 1}, sorted_keys, size, op.offsets});
}

void run_tiles(const SegmentSum& op, CudaDevice& device) { run_sums(op, device); }

void run_tiles(const GraphSum& op, CudaDevice& device) { run_sums(op, device); }

void run_tiles(const SumSparseTerms& op, CudaDevice& device) { run_sums(op, device); }

void run_tiles(const GraphAttentionBySource& op, CudaDevice& device) { run_sums(op, device); }

void run_tiles(const ColumnSums& op, CudaDevice& device) {
  static_assert(SumColumns::kLongRows);  // nvcc does not count the concept as a use
  launch_rows(device, SumColumns{{(op.first.x.width + op.second.x.width) / 4}, op});
}

}  // namespace hyperclr::cuda
