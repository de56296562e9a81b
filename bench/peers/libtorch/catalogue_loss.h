// The cross-entropy of one batch against every item, with its gradients worked out on the way.
#pragma once

#include "bench/peers/libtorch/encoder.h"

namespace peer {

class CatalogueLoss {
 public:
  CatalogueLoss(const Setup& setup, const Batch& batch);

  // The gradients are those of the loss itself: add it to others, but do not scale it.
  Tensor operator()(const Tensor& queries, const Tensor& candidates) const;

 private:
  at::ScalarType type_;
  Tensor targets_;
  Tensor target_weights_;
  // The logits are worked through in tiles, items by tokens.
  int64_t tile_tokens_;
  int64_t tile_items_;
  Tensors hidden_places_;  // for each tile
};

}  // namespace peer
