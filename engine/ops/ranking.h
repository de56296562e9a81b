// The ops that end a program for inference.
#pragma once

#include "engine/buffer.h"
#include "engine/ops/batch.h"

namespace hyperclr {

// The items to score, packed once for every program that runs on this kind of device.
class PackedItems {
 public:
  PackedItems(Device& device, int32_t count, In table, Precision precision);

  // Packs other values of the same shape.
  void pack(Device& device, In table) const { device.run(PackCandidates{table, packed_}); }

  const PackedCandidates& packed() const { return packed_; }

 private:
  PackedCandidates packed_;
  Buffer<float> memory_;
};

// A row of scores is padded to whole cache lines.
inline int32_t score_width(int32_t items) { return round_up(items, 16); }

// A row for each query. Columns past the items only pad it.
Tensor item_logits(const Tensor& queries, const PackedItems& items);

// Makes them the final scores of the batch's windows, in place.
Tensor final_scores(const Tensor& logits, const Batch& batch, const BatchSource& log,
                    const Ranker& ranker, ItemFilter filter);

// The k best items of each row.
Matrix<const SelectBest::Entry> best_items(const Tensor& scores, int32_t k);

// The rank of the event that follows each window.
const Rank* rank_targets(const Tensor& scores, const Batch& batch, const int32_t* log_items,
                         Matrix<const int32_t> negatives);

}  // namespace hyperclr
