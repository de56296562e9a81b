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

// Makes them the first stage's scores of the batch's windows, in place. Returns each row's peak.
const float* finish_scores(const Tensor& logits, const Batch& batch, const BatchSource& log,
                           const Mixture& mixture, ItemFilter filter);

// The k best items of each row.
Matrix<const SelectBest::Entry> best_items(const Tensor& scores, int32_t k);

// The items to look up in each row, and the memory for what is found.
struct LookUps {
  const LookUpScores::Run* runs;
  Indices items;
  LookUpScores::Found* found;
};
void look_up(const Tensor& scores, const LookUps& wanted);

}  // namespace hyperclr
