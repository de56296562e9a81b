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
const float* finish_scores(const Tensor& logits, const Batch& batch, const BatchSource& log,
                           const Mixture& mixture, ItemFilter filter) {
  float* peaks = logits.tape->output<float>(logits.rows).data;
  logits.tape->run(FinalScores{logits.rows, batch.windows, log.items, log.times, mixture, filter,
                               logits.value, peaks});
  return peaks;
}

Matrix<const SelectBest::Entry> best_items(const Tensor& scores, int32_t k) {
  Tape& tape = *scores.tape;
  tape.begin("select the best");
  const Matrix<SelectBest::Entry> best{
      tape.take<SelectBest::Entry>(static_cast<size_t>(scores.rows.capacity) * k), k};
  tape.run(SelectBest{scores.rows, scores.value, best});
  return best;
}

void look_up(const Tensor& scores, const LookUps& wanted) {
  Tape& tape = *scores.tape;
  tape.begin("look up scores");
  tape.answer_for(wanted.items.rows, Matrix<int32_t>{reinterpret_cast<int32_t*>(wanted.found), 2});
  tape.run(LookUpScores{scores.rows, wanted.runs, wanted.items.data, scores.value, wanted.found});
}

}  // namespace hyperclr
