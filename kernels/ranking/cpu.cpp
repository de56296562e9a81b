// The candidates are packed in panels, each the right factor of a product that stays in the cache.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kPanel = PackedCandidates::kRowUnit;

template <class Format>
Out panel(const PackedCandidates& packed, int64_t first) {
  return {packed.data + first * (packed.dim / Format::kPerWord), kPanel};
}

}  // namespace

void run_tiles(const PackCandidates& op, CpuDevice& device) {
  with_format(op.packed.precision, [&]<class Format>(Format) {
    device.for_each_task(ceil_div(op.packed.count, kPanel), [&](int task) {
      const int first = task * kPanel;
      pack_transposed<Format>(op.table.from_row(first), op.packed.count - first,
                              panel<Format>(op.packed, first));
    });
  });
}

void run_tiles(const ScoreCandidates& op, CpuDevice& device) {
  const PackedCandidates& packed = op.candidates;
  const int rows = op.rows.size();
  with_format(packed.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    const Out queries = scratch.matrix(op.rows.capacity, packed.dim / Format::kPerWord);
    for (int r = 0; r < rows; ++r) pack_row<Format>(op.queries[r], queries.width, queries[r]);
    device.for_each_task(ceil_div(packed.count, kPanel), [&](int task) {
      const int first = task * kPanel;
      const int width = lesser(kPanel, packed.count - first);
      const In mine = panel<Format>(packed, first).columns(0, width);
      // The processor does not foresee a walk down so many rows.
      multiply<Format>(rows, queries.width, as_is(queries), mine,
                       [logits = op.logits.columns(first, width)](auto at, int r, auto value) {
                         at.store(logits[r], value);
                         at.prefetch(logits[r] + kPanel);
                       });
    });
  });
}

// A block of candidates serves both products while it is in the cache. Each slice of the blocks has
// a sum of its own for the queries.
void run_tiles(const ScoreCandidatesBackward& op, CpuDevice& device) {
  constexpr int kBlock = 16 * kTileRows;
  constexpr int kMostSlices = 32;
  const int count = op.dlogits.width;
  const int dim = op.queries.width;
  const int blocks = ceil_div(count, kBlock);
  const int slices = lesser(ceil_div(blocks, 4), kMostSlices);
  auto scratch = device.scratch();
  const Out sums = scratch.matrix(slices * op.rows, dim);
  device.for_each_task(slices, [&](int slice) {
    const Range mine = part_of(blocks, slice, slices);
    for (int block = mine.begin; block < mine.end; ++block) {
      const int first = block * kBlock;
      const In dlogits = op.dlogits.columns(first, lesser(kBlock, count - first));
      multiply_into({sums.from_row(slice * op.rows), block > mine.begin}, op.rows, dlogits.width,
                    as_is(dlogits), op.candidates.from_row(first));
      multiply_into({op.dcandidates.matrix.from_row(first), op.dcandidates.add}, dlogits.width,
                    op.rows, transposed(dlogits), op.queries);
    }
  });
  device.for_each_task(op.rows, [&](int r) {
    Team::each(dim, [&](auto at) { at.store(op.dqueries[r], at.zero()); });
    add_rows({sums[r], dim, op.rows * dim}, slices, op.dqueries[r]);
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
