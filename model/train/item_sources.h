// The two kinds of training step. docs/scaling.md compares them.
#pragma once

#include "model/train/stale_tables.h"

namespace hyperclr {

// Every item, through the whole graphs. The loss is over the batch's negatives if it has any.
class AllItems final : public ItemSource {
 public:
  AllItems(const Batch& batch, const Settings& settings, const DeviceGraphs& graphs)
      : batch_(batch), settings_(settings), graphs_(graphs) {}

  const Batch& batch() const override { return batch_; }
  Tensor rows_of(const Parameter& table) override { return (*batch_.tape)[table]; }
  Tensor convolved(const Tensor& items) override;
  Tensor views(const GraphViews& layers, const Tensor& items) override;
  void predict_next(const Tensor& queries, const Tensor& candidates) override;

 private:
  Batch batch_;
  const Settings& settings_;
  const DeviceGraphs& graphs_;
};

// The negatives, the batch's items, and one hop from those. What would take the whole graphs comes
// from stale tables, so the cost follows the batch alone.
class ListedItems final : public ItemSource {
 public:
  ListedItems(const Batch& batch, const Settings& settings, const DeviceGraphs& graphs,
              const StaleTables& stale);

  const Batch& batch() const override { return local_.batch; }
  Tensor rows_of(const Parameter& table) override;
  Tensor convolved(const Tensor& items) override;
  Tensor views(const GraphViews& layers, const Tensor& items) override;
  void predict_next(const Tensor& queries, const Tensor& candidates) override;

  // Follows the backward pass. Collects the stale table's gradient, and returns the embeddings'.
  NamedRows finish();

 private:
  const Settings& settings_;
  const StaleTables& stale_;
  int32_t catalogue_size_;
  Negatives negatives_;
  Hop hop_;
  LocalBatch local_;
  NamedRows embeddings_;
  NamedRows convolutions_;
};

}  // namespace hyperclr
