// The least that each op must do: its arithmetic if that is what bounds it, or else the bytes that
// it reads and writes. A gathered row counts each time that it is read.
#pragma once

#include "engine/buffer.h"
#include "kernels/product/arithmetic.h"

namespace hyperclr {

struct Work {
  double operations = 0;
  double bytes = 0;
  Precision precision = Precision::fp32;
};

class WorkOf {
 public:
  explicit WorkOf(Device& device) : device_(device), arithmetic_(device) {}

  template <class Op>
    requires std::is_invocable_v<ArithmeticOf, Op>
  Work operator()(const Op& op) const {
    const auto [operations, precision] = arithmetic_(op);
    return {operations, 0, precision};
  }
  // A sigmoid counts as 20 operations.
  Work operator()(const Readout& op) const { return {25 * pairs(op.packing) * op.x.width}; }
  Work operator()(const ReadoutBackward& op) const { return twice((*this)(op.forward)); }

  Work operator()(const AdamUpdate& op) const { return passes(10, op.rows, op.state.weights); }
  Work operator()(const Activate& op) const { return passes(2, op.rows, op.x); }
  Work operator()(const Gather& op) const { return passes(2, op.rows, op.table); }
  Work operator()(const LayerNorm& op) const { return passes(4, op.rows, op.x); }
  Work operator()(const LayerNormBackward& op) const { return passes(4, op.rows, op.dy); }
  Work operator()(const Normalize& op) const { return passes(2, op.rows, op.x); }
  Work operator()(const NormalizeBackward& op) const { return passes(3, op.rows, op.x); }
  Work operator()(const Gate& op) const { return passes(2.5, op.rows, op.z); }
  Work operator()(const GateBackward& op) const { return passes(5, op.rows, op.dq); }
  Work operator()(const ColumnSums& op) const { return passes(2, op.rows, op.first.x); }
  Work operator()(const FinalScores& op) const { return passes(2, op.rows, op.scores); }
  Work operator()(const LookUpScores& op) const { return passes(1, op.rows, op.scores); }
  Work operator()(const PackCandidates& op) const { return passes(2, {op.packed.count}, op.table); }
  Work operator()(const RunningMean& op) const {
    return passes(2, ends(op.offsets, op.rows), op.x);
  }
  Work operator()(const RunningMeanBackward& op) const {
    return passes(2, ends(op.offsets, op.rows), op.dy);
  }
  Work operator()(const SubtractTargets& op) const {
    return passes(3 + op.targets.slots(), op.rows, op.dqueries);
  }
  Work operator()(const GraphAttention& op) const {
    return passes(2 + 2 * op.neighbours.width, op.rows, op.y);
  }
  Work operator()(const GraphAttentionByDestination& op) const { return (*this)(op.forward); }
  Work operator()(const LibrarySegmentSum& op) const { return (*this)(op.sum); }
  template <class Terms, class Offset>
  Work operator()(const SumOverSegments<Terms, Offset>& op) const {
    const double rows_a_term = std::is_same_v<Terms, EdgeGradients> ? 2 : 1;
    const Offset* end = op.segments.offsets + static_cast<size_t>(n(op.segments.rows));
    const auto terms = static_cast<double>(download(device_, end, 1)[0]);
    return {0, 4. * op.y.matrix.width * (rows_a_term * terms + n(op.segments.rows))};
  }
  Work operator()(const Copies& op) const {
    Work work;
    for (const Copy& part : op.parts) work.bytes += passes(2, part.rows, part.y.matrix).bytes;
    return work;
  }
  Work operator()(const Group& op) const {
    return {0, 4 * (3 * n(op.rows) * op.keys.width + op.key_count)};
  }
  Work operator()(const ListEdges& op) const { return {0, 4 * n(op.rows) * 6 * op.draw.fanout}; }

  // The rest keep the books, at about two numbers a row.
  template <class Op>
  Work operator()(const Op& op) const {
    return {0, 8 * n(op.rows)};
  }

 private:
  static Work twice(Work work) { return {2 * work.operations, 2 * work.bytes, work.precision}; }
  double n(Rows rows) const { return arithmetic_.size(rows); }
  Rows ends(const int32_t* offsets, Rows rows) const {
    return {0, offsets + static_cast<size_t>(n(rows))};
  }
  Work passes(double count, Rows rows, In x) const { return {0, 4 * count * n(rows) * x.width}; }
  double pairs(const Packing& packing) const { return arithmetic_.pairs(packing); }

  Device& device_;
  ArithmeticOf arithmetic_;
};

}  // namespace hyperclr
