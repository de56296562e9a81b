#pragma once

#include "engine/ops/batch.h"

namespace hyperclr {

class GraphViews;

// Gives a training step its item rows: all of them, or those that a sampled step lists. A network
// that takes its items from here is written once for both.
class ItemSource {
 public:
  virtual ~ItemSource() = default;

  // Its items and targets are numbered as the rows below.
  virtual const Batch& batch() const = 0;

  virtual Tensor rows_of(const Parameter& table) = 0;
  // x + P x + P² x + ..., for at least the rows that are inputs, targets or negatives.
  virtual Tensor convolved(const Tensor& items) = 0;
  // A row for each token.
  virtual Tensor views(const GraphViews& layers, const Tensor& items) = 0;

  // The loss of each token's query against the candidates.
  virtual void predict_next(const Tensor& queries, const Tensor& candidates) = 0;
};

}  // namespace hyperclr
