// One tile of queries at a time keeps its logits, so the loss and both gradients take three
// products. The logits lie with a query in each lane, so no softmax needs a sum across lanes.
#include <omp.h>

#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kBlock = 8 * kTileRows;  // candidates whose logits share the first-level cache
constexpr int kMostSlices = 32;        // runs of blocks; a slice is one thread's task

// Memory that the threads share. Each block's exponentials are relative to its own maximum.
struct Shared {
  Out weights;   // [candidates × tile] exp(s - top)
  Out tops;      // [blocks × tile]
  Out totals;    // [blocks × tile] Σ weights
  Out dqueries;  // [slices × tile × dim]
};

// One thread's part in one tile of queries.
class QueryTile {
 public:
  QueryTile(const LogSumExp& op, const Shared& shared, int first, Out columns)
      : op_(op),
        shared_(shared),
        first_(first),
        count_(lesser(kQueryTile, op.logits.query_rows.size() - first)),
        candidates_(op.logits.candidate_rows.size()),
        columns_(columns) {
    const In queries = op.logits.queries.from_row(first);
    for (int k = 0; k < queries.width; ++k) {
      for (int q = 0; q < kQueryTile; ++q) columns[k][q] = q < count_ ? queries[q][k] : 0;
    }
  }

  int count() const { return count_; }

  __attribute__((flatten)) void exponentiate(int block) const {
    const Logits& logits = op_.logits;
    const int begin = block * kBlock;
    const int size = lesser(kBlock, candidates_ - begin);
    const Out s = shared_.weights.from_row(begin);
    multiply(size, logits.queries.width, as_is(logits.candidates.from_row(begin)), columns_,
             [s, logits, begin](auto at, int c, auto value) {
               at.store(s[c], value + logits.offset(begin + c));
             });
    for (int c = 0; logits.hidden && c < size; ++c) {
      for (Word bits = logits.hidden[first_ / kQueryTile][begin + c]; bits != 0; bits &= bits - 1) {
        s[c][__builtin_ctzll(bits)] = kImpossible;
      }
    }
    Team::each(kQueryTile, [&](auto at) {
      auto top = at.zero() + kLowest;
      for (int c = 0; c < size; ++c) top = max(top, at.load(s[c]));
      auto total = at.zero();
      for (int c = 0; c < size; ++c) {
        const auto weight = exp(at.load(s[c]) - top);
        at.store(s[c], weight);
        total = total + weight;
      }
      at.store(shared_.tops[block], top);
      at.store(shared_.totals[block], total);
    });
  }

  __attribute__((flatten)) void join_blocks(int blocks) {
    Team::each(kQueryTile, [&](auto at) {
      auto top = at.zero() + kLowest;
      for (int b = 0; b < blocks; ++b) top = max(top, at.load(shared_.tops[b]));
      auto total = at.zero();
      for (int b = 0; b < blocks; ++b) {
        total = total + exp(at.load(shared_.tops[b]) - top) * at.load(shared_.totals[b]);
      }
      at.store(top_, top);
      at.store(total_, total);
    });
  }

  __attribute__((flatten)) void add_gradients(int block, Sink dqueries) const {
    const Logits& logits = op_.logits;
    const int begin = block * kBlock;
    const int size = lesser(kBlock, candidates_ - begin);
    const Out p = shared_.weights.from_row(begin);
    const float weight = op_.weight / static_cast<float>(logits.query_rows.size());
    Team::each(kQueryTile, [&](auto at) {
      const auto scale =
          weight * exp(at.load(shared_.tops[block]) - at.load(top_)) / at.load(total_);
      for (int c = 0; c < size; ++c) at.store(p[c], scale * at.load(p[c]));
    });
    multiply_into({op_.dcandidates.matrix.from_row(begin), op_.dcandidates.add || first_ > 0}, size,
                  count_, as_is(p), logits.queries.from_row(first_));
    multiply_into(dqueries, count_, size, transposed(p), logits.candidates.from_row(begin));
  }

  void finish(int q, int slices) const {
    op_.log_totals[first_ + q] = top_[q] + logf(total_[q]);
    Team::each(op_.logits.queries.width, [&](auto at) {
      auto sum = at.zero();
      for (int s = 0; s < slices; ++s) sum = sum + at.load(shared_.dqueries[s * kQueryTile + q]);
      put(at, op_.dqueries[first_ + q], sum);
    });
  }

 private:
  const LogSumExp& op_;
  const Shared& shared_;
  int first_;
  int count_;
  int candidates_;
  In columns_;  // the queries, transposed
  float top_[kQueryTile] = {};
  float total_[kQueryTile] = {};
};

}  // namespace

void run_tiles(const LogSumExp& op, CpuDevice& device) {
  const int dim = op.logits.queries.width;
  const int capacity = op.logits.candidate_rows.capacity;
  const int blocks = ceil_div(op.logits.candidate_rows.size(), kBlock);
  const int slices = lesser(blocks, kMostSlices);
  const auto first_block = [&](int64_t slice) { return static_cast<int>(slice * blocks / slices); };
  auto scratch = device.scratch();
  const Shared shared{scratch.matrix(capacity, kQueryTile),
                      scratch.matrix(ceil_div(capacity, kBlock), kQueryTile),
                      scratch.matrix(ceil_div(capacity, kBlock), kQueryTile),
                      scratch.matrix(kMostSlices * kQueryTile, dim)};
  const Out columns = scratch.matrix(device.threads() * dim, kQueryTile);
#pragma omp parallel num_threads(device.threads())
  for (int first = 0; first < op.logits.query_rows.size(); first += kQueryTile) {
    QueryTile tile(op, shared, first, columns.from_row(omp_get_thread_num() * dim));
#pragma omp for schedule(static)
    for (int slice = 0; slice < slices; ++slice) {
      for (int b = first_block(slice); b < first_block(slice + 1); ++b) tile.exponentiate(b);
    }
    tile.join_blocks(blocks);
#pragma omp for schedule(static)
    for (int slice = 0; slice < slices; ++slice) {
      for (int b = first_block(slice); b < first_block(slice + 1); ++b) {
        tile.add_gradients(b,
                           {shared.dqueries.from_row(slice * kQueryTile), b > first_block(slice)});
      }
    }
#pragma omp for schedule(static) nowait
    for (int q = 0; q < tile.count(); ++q) tile.finish(q, slices);
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
