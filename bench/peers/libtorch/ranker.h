// The first stage of ranking, from item tables that are ready.
#pragma once

#include "bench/peers/libtorch/encoder.h"

namespace peer {

class Ranker {
 public:
  // Use it under c10::InferenceMode.
  explicit Ranker(const Setup& setup);

  // The rank of each user's target among all items, or 0 if the filter removed it.
  Tensor ranks() const;

 private:
  Tensor ranks(const Batch& batch) const;

  const Setup& setup_;
  Arrays weights_;
  Arrays tables_;
  Tensor candidates_;  // transposed
  std::vector<Batch> batches_;
};

}  // namespace peer
