#include "kernels/cpu/device.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

// The first segment of a share. Shares have about equal work, with a segment counted as two terms.
template <class Offset>
int32_t first_segment(const SegmentsOf<Offset>& segments, int share, int shares) {
  const auto work_before = [&](int64_t r) { return segments.offsets[r] + 2 * r; };
  int32_t low = 0;
  int32_t high = segments.rows.size();
  const int64_t wanted = work_before(high) * share / shares;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    work_before(middle) < wanted ? low = middle + 1 : high = middle;
  }
  return low;
}

// The op is a copy so that the compiler knows that no store to a row can change it.
template <class Op>
__attribute__((flatten)) void sum_share(const Op op, Range rows) {
  using Offset = typename Op::Offset;
  constexpr int32_t kAhead = 48;  // terms to prefetch; 12 is a fifth slower on the hypergraph
  const auto& segments = op.segments;
  const Offset last = segments.offsets[rows.end] - 1;
  for (int32_t r = rows.begin; r < rows.end; ++r) {
    const Offset begin = segments.offsets[r];
    const Offset end = segments.offsets[r + 1];
    if (op.leaves_alone(begin, end)) continue;
    Team::each(op.y.matrix.width, [&](auto at) {
      auto sum = at.zero();
      for (Offset place = begin; place < end; ++place) {
        op.terms.prefetch(at, segments.entry(lesser(place + kAhead, last)));
        sum = sum + op.terms.of(at, r, segments.entry(place));
      }
      op.finish(at, r, sum);
    });
  }
}

template <class Op>
void sum_segments(const Op& op, CpuDevice& device) {
  const int shares = device.threads();
  device.for_each_share([&](int share) {
    sum_share(op, {first_segment(op.segments, share, shares),
                   first_segment(op.segments, share + 1, shares)});
  });
}

__attribute__((flatten)) void sum_slice(const ColumnSums::Part part, Range rows, float* to) {
  Team::each(part.x.width, [&](auto at) {
    auto sum = at.zero();
    for (int32_t r = rows.begin; r < rows.end; ++r) sum = sum + part.term(at, r);
    at.store(to, sum);
  });
}

}  // namespace

// A counting sort. Filling each group from its end leaves the offsets at the groups' starts.
void run_tiles(const Group& op, CpuDevice& device) {
  const int32_t rows = op.rows.size();
  const int32_t entries = rows * op.keys.width;
  const int32_t extras = op.extra_keys != nullptr ? rows : 0;
  int32_t* offsets = op.offsets;
  int32_t* order = op.order;
  const auto tally = [&](const int32_t* keys, int32_t count) {
    for (int32_t i = 0; i < count; ++i) {
      if (keys[i] >= 0) ++offsets[keys[i]];
    }
  };
  const auto fill = [&](const int32_t* keys, int32_t count, int32_t first_entry) {
    for (int32_t i = count - 1; i >= 0; --i) {
      if (keys[i] >= 0) order[--offsets[keys[i]]] = first_entry + i;
    }
  };
  device.zero(offsets, (op.key_count + 1) * sizeof(int32_t));
  tally(op.keys.data, entries);
  tally(op.extra_keys, extras);
  for (int32_t key = 0, count = op.key_count; key < count; ++key) offsets[key + 1] += offsets[key];
  fill(op.extra_keys, extras, op.first_extra());
  fill(op.keys.data, entries, 0);
}

void run_tiles(const SegmentSum& op, CpuDevice& device) { sum_segments(op, device); }

void run_tiles(const GraphSum& op, CpuDevice& device) { sum_segments(op, device); }

void run_tiles(const SumSparseTerms& op, CpuDevice& device) { sum_segments(op, device); }

void run_tiles(const GraphAttentionBySource& op, CpuDevice& device) { sum_segments(op, device); }

void run_tiles(const ColumnSums& op, CpuDevice& device) {
  constexpr int kSlices = 32;
  auto scratch = device.scratch();
  const Out first = scratch.matrix(kSlices, op.first.x.width);
  const Out second = scratch.matrix(kSlices, op.second.x.width);
  device.for_each_task(kSlices, [&](int slice) {
    const Range rows = part_of(op.rows.size(), slice, kSlices);
    sum_slice(op.first, rows, first[slice]);
    sum_slice(op.second, rows, second[slice]);
  });
  add_rows(first, kSlices, op.first.total);
  add_rows(second, kSlices, op.second.total);
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
