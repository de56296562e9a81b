// Ops for models that read a fixed number of events. Their rows are blocks of one width, side by
// side.
#pragma once

#include "engine/ops/batch.h"

namespace hyperclr {

// Each token and those before it, newest first, in `count` blocks. Zeros stand before a window.
Tensor recent(const Tensor& x, int32_t count, const Batch& batch);

// The sum or the maximum of a row's `count` blocks.
Tensor pool(const Tensor& blocks, int32_t count, Pool::Kind kind);

// A weighted sum of the blocks for each row of `weights`, whose size is a multiple of 4.
Tensor mix_blocks(const Tensor& blocks, const Parameter& weights);

// The mean of the blocks that hold an event, block k weighted by σ(block·w_item + u·w_user[k]).
Tensor gated_mean(const Tensor& blocks, const Tensor& u, const Parameter& w_item,
                  const Parameter& w_user, const Batch& batch);

}  // namespace hyperclr
