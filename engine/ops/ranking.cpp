#include "engine/ops/ranking.h"

namespace hyperclr {

PackedItems::PackedItems(Device& device, int32_t count, In table, Precision precision)
    : packed_{count, table.width, precision}, memory_(device, packed_.size()) {
  packed_.data = memory_.data();
  pack(device, table);
  device.wait();
}

Tensor item_logits(const Tensor& queries, const PackedItems& items) {
  Tape& tape = *queries.tape;
  tape.begin("score items");
  const Tensor logits = tape.tensor(queries.rows, score_width(items.packed().count));
  tape.run(ScoreCandidates{queries.rows, queries.value, items.packed(), logits.value});
  return logits;
}

// It joins the logits' stage, since their padding is undefined until it has run.
Tensor final_scores(const Tensor& logits, const Batch& batch, const BatchSource& log,
                    const Ranker& ranker, ItemFilter filter) {
  logits.tape->run(
      FinalScores{logits.rows, batch.windows, log.items, log.times, ranker, filter, logits.value});
  return logits;
}

Matrix<const SelectBest::Entry> best_items(const Tensor& scores, int32_t k) {
  Tape& tape = *scores.tape;
  tape.begin("select the best");
  const Matrix<SelectBest::Entry> best{
      tape.take<SelectBest::Entry>(static_cast<size_t>(scores.rows.capacity) * k), k};
  tape.run(SelectBest{scores.rows, scores.value, best});
  return best;
}

const Rank* rank_targets(const Tensor& scores, const Batch& batch, const int32_t* log_items,
                         Matrix<const int32_t> negatives) {
  Tape& tape = *scores.tape;
  tape.begin("rank targets");
  Rank* ranks = tape.output<Rank>(scores.rows).data;
  tape.run(RankTargets{scores.rows, batch.windows, log_items, scores.value, negatives, ranks});
  return ranks;
}

}  // namespace hyperclr
