#include "engine/ops/loss.h"

#include "engine/ops/dense.h"
#include "engine/ops/processes.h"

namespace hyperclr {
namespace {

float* step_loss(Tape& tape) {
  float* loss = &tape.step()->loss;
  tape.answer_for({1}, Out{loss, 1});
  return loss;
}

void cross_entropy(const Tensor& queries, const Tensor& candidates, const Targets& targets,
                   Matrix<const Word> hidden, float weight, Precision precision) {
  Tape& tape = *queries.tape;
  float* loss = step_loss(tape);
  const Logits logits{queries.rows, queries.value, candidates.rows, candidates.value,
                      nullptr,      hidden,        precision};
  tape.run(CrossEntropy{logits, targets, weight, loss, tape.sink(queries), tape.sink(candidates)});
}

Matrix<Word> cleared_mask(const Tensor& queries, int32_t candidates) {
  const Rows tiles{ceil_div(queries.rows.capacity, kQueryTile)};
  const Matrix<Word> hidden = queries.tape->output<Word>(tiles, candidates);
  queries.tape->zero(hidden.data, sizeof(Word) * tiles.capacity * candidates);
  return hidden;
}

}  // namespace

void next_item_loss(const Tensor& queries, const Tensor& items, const Batch& batch,
                    bool hide_inputs, Precision precision) {
  if (batch.negatives.count > 0) {
    const Negatives negatives = draw_negatives(batch);
    const LocalBatch local = localize(batch, negatives, items.rows.capacity);
    return sampled_next_item_loss(queries, gather(items, local.candidates), negatives, local.batch,
                                  hide_inputs, precision);
  }
  Tape& tape = *queries.tape;
  Matrix<Word> hidden;
  if (hide_inputs) {
    tape.begin("hide inputs");
    hidden = cleared_mask(queries, items.rows.capacity);
    tape.run(HideInputs{queries.rows, batch.packing, batch.items.data, batch.targets.candidates,
                        hidden});
  }
  tape.begin("catalogue cross-entropy", precision);
  cross_entropy(queries, items, batch.targets, hidden, 1, precision);
}

void sampled_next_item_loss(const Tensor& queries, const Tensor& candidates,
                            const Negatives& negatives, const Batch& batch, bool hide_inputs,
                            Precision precision) {
  Tape& tape = *queries.tape;
  const Rows drawn = negatives.items.rows;
  tape.begin("hide negatives");
  const Matrix<Word> hidden = cleared_mask(queries, drawn.capacity);
  tape.run(HideNegatives{queries.rows, batch.packing, hide_inputs ? batch.items.data : nullptr,
                         batch.targets.candidates, hidden});
  tape.begin("sampled cross-entropy", precision);
  const Logits logits{queries.rows,      queries.value, drawn,    candidates.value,
                      negatives.offsets, hidden,        precision};
  tape.run(SampledCrossEntropy{
      {logits, batch.targets, 1, step_loss(tape), tape.sink(queries), tape.sink(candidates)},
      candidates.rows});
}

void binary_next_item_loss(const Tensor& queries, const Tensor& items, const Batch& batch,
                           Precision precision) {
  Tape& tape = *queries.tape;
  tape.begin("catalogue binary cross-entropy", precision);
  tape.run(BinaryCrossEntropy{queries.rows, queries.value, items.rows.capacity, items.value,
                              batch.targets.candidates.data, precision, step_loss(tape),
                              tape.sink(queries), tape.sink(items)});
}

void window_loss(const Tensor& queries, const Tensor& items, const Batch& batch, int32_t max_len,
                 Precision precision) {
  Tape& tape = *queries.tape;
  tape.begin("list targets");
  const ListWindowTargets list{queries.rows,
                               batch.packing.offsets,
                               batch.items.data,
                               batch.targets.candidates,
                               tape.output<int32_t>(queries.rows, max_len + 1),
                               tape.output<float>(queries.rows, max_len + 1)};
  tape.run(list);
  tape.begin("catalogue cross-entropy", precision);
  cross_entropy(queries, items, {list.targets, list.weights}, {}, 1, precision);
}

void list_loss(const Tensor& outputs, const CandidateLists& candidates) {
  const auto& [lists, offsets, weights, starts, gains] = candidates;
  Tape& tape = *outputs.tape;
  tape.begin("list loss");
  float* losses = tape.output<float>(lists).data;
  tape.run(ListLoss{lists, offsets, weights, starts, gains, outputs.value,
                    tape.sink(outputs).matrix, losses});
  tape.run(AddMean{lists, losses, 1, step_loss(tape)});
}

void contrastive_loss(const Tensor& a, const Tensor& b, float weight) {
  const Tensor candidates = of_all_processes(b);
  a.tape->begin("contrast");
  cross_entropy(a, candidates, {}, {}, weight, Precision::fp32);
}

}  // namespace hyperclr
