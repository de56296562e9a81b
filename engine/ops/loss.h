// Losses. Each adds its term to the step's loss and starts the gradients of its inputs.
#pragma once

#include "engine/ops/sampled.h"

namespace hyperclr {

// Each token against all `items`, or the batch's negatives if it has any, with the batch's targets.
// `hide_inputs` leaves a token's inputs so far out of its softmax.
void next_item_loss(const Tensor& queries, const Tensor& items, const Batch& batch,
                    bool hide_inputs, Precision precision);

// Its estimate from shared negatives, which are the first of the `candidates`. The batch's items
// and targets are rows of those too.
void sampled_next_item_loss(const Tensor& queries, const Tensor& candidates,
                            const Negatives& negatives, const Batch& batch, bool hide_inputs,
                            Precision precision);

// Eq. 23: -log p_target - Σ_others log(1 - p), with p the softmax over all `items`. The batch has
// one target for each token.
void binary_next_item_loss(const Tensor& queries, const Tensor& items, const Batch& batch,
                           Precision precision);

// Each window against all `items`. Its targets are its inputs and the event that follows them.
void window_loss(const Tensor& queries, const Tensor& items, const Batch& batch, int32_t max_len,
                 Precision precision);

// Lists of candidates, end to end; see ListLoss.
struct CandidateLists {
  Rows lists;
  const int32_t* offsets;
  const float* weights;
  const float* starts;
  const float* gains;
};
// The step's loss gains its mean over the lists, whereas the gradient is that of its sum.
void list_loss(const Tensor& outputs, const CandidateLists& candidates);

// InfoNCE: row i of a against all processes' rows of b, with row i as its target.
void contrastive_loss(const Tensor& a, const Tensor& b, float weight);

}  // namespace hyperclr
