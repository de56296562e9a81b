// The cross-entropy against a token's targets, and negatives that the batch shares.
#pragma once

#include "bench/peers/libtorch/encoder.h"

namespace peer {

// One negative comes from each stratum of the items.
class Strata {
 public:
  explicit Strata(const Arrays& graphs);

  Tensor draw(const Batch& batch) const;
  // -log Q
  const Tensor& log_sizes() const { return log_sizes_; }

 private:
  Tensor items_;
  Tensor starts_;
  Tensor sizes_;
  Tensor log_sizes_;
};

class SampledLoss {
 public:
  SampledLoss(const Setup& setup, const Batch& batch, const Strata& strata);

  // The candidates are those of the `negatives`, and then those of the batch's listed items.
  Tensor operator()(const Tensor& queries, const Tensor& candidates, const Tensor& negatives) const;

 private:
  Tensor negative_totals(const Tensor& queries, const Tensor& candidates,
                         const Tensor& negatives) const;

  const Batch& batch_;
  at::ScalarType type_;
  bool base_two_;  // torch's exp2 is the quicker in bf16
  double unit_;    // of the logits, in that base
  Tensor offsets_;
  Pattern targets_;
};

}  // namespace peer
