// The operations that the matrix products of an op need, for the rows that are in use.
#pragma once

#include "kernels/device.h"

namespace hyperclr {

struct Arithmetic {
  double operations;
  Precision precision = Precision::fp32;  // the least that the op allows
};

// It reads counts from the device, and so waits for it.
class ArithmeticOf {
 public:
  explicit ArithmeticOf(Device& device) : device_(device) {}

  Arithmetic operator()(const Affine& op) const {
    return {2 * size(op.rows) * op.x.width * op.y.width, op.precision};
  }
  Arithmetic operator()(const AffineBackward& op) const { return twice(op.forward); }
  Arithmetic operator()(const FeedForward& op) const { return twice(op.widen); }
  Arithmetic operator()(const FeedForwardBackward& op) const { return twice(op.widen); }
  Arithmetic operator()(const LogSumExp& op) const {
    const Logits& logits = op.logits;
    return {6 * size(logits.query_rows) * size(logits.candidate_rows) * logits.queries.width,
            logits.precision};
  }
  Arithmetic operator()(const ScoreCandidates& op) const {
    return {2 * size(op.rows) * op.candidates.count * op.candidates.dim, op.candidates.precision};
  }
  Arithmetic operator()(const ScoreCandidatesBackward& op) const {
    return {4. * op.rows * op.dlogits.width * op.queries.width};
  }
  Arithmetic operator()(const Attention& op) const { return {4 * pairs(op.packing) * op.y.width}; }
  Arithmetic operator()(const AttentionGradients& op) const {
    return {2.5 * (*this)(op.forward).operations};
  }

  double size(Rows rows) const {
    if (rows.count != nullptr) device_.download(&rows.capacity, rows.count, sizeof(int32_t));
    return rows.capacity;
  }

  // Of a token and one that is not after it, in one window.
  double pairs(const Packing& packing) const {
    std::vector<int32_t> offsets(static_cast<size_t>(size(packing.windows)) + 1);
    device_.download(offsets.data(), packing.offsets, offsets.size() * sizeof(int32_t));
    double total = 0;
    for (size_t w = 1; w < offsets.size(); ++w) {
      const double length = offsets[w] - offsets[w - 1];
      total += length * (length + 1) / 2;
    }
    return total;
  }

 private:
  template <class Op>
  Arithmetic twice(const Op& op) const {
    const Arithmetic once = (*this)(op);
    return {2 * once.operations, once.precision};
  }

  Device& device_;
};

}  // namespace hyperclr
