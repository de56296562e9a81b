#include "engine/optimizer.h"

#include <utility>

#include "engine/ops/processes.h"

namespace hyperclr {

Optimizer::Optimizer(Device& device, std::span<const float> weights, const Step& first_step,
                     const ItemTable& items)
    : items_(items),
      row_wise_(items.row_wise ? items.parameter : Parameter{}),
      step_(device, std::vector{first_step}),
      weights_(device, weights),
      gradients_(device,
                 weights.size() - round_up<size_t>(row_wise_.size(), Parameters::kAlignment)),
      means_(device, weights.size()),
      variances_(device, weights.size()),
      averages_(device, weights),
      row_steps_(device, row_wise_.rows) {}

AdamState Optimizer::updated(Tape& tape, const Parameter& part) const {
  const auto of = [&](const Buffer<float>& buffer) {
    const Out matrix{buffer.data() + part.offset, part.width};
    tape.answer_for({part.rows}, matrix);
    return matrix;
  };
  return {of(weights_), of(means_), of(variances_), of(averages_)};
}

SleepingRows Optimizer::sleeping_rows(Tape& tape, float average_decay) const {
  tape.answer_for({row_wise_.rows}, Matrix<int64_t>{row_steps_.data(), 1});
  return {updated(tape, row_wise_), row_steps_.data(), average_decay, items_.pace};
}

Parameter Optimizer::dense_part() const {
  constexpr int32_t kWidth = Parameters::kAlignment;
  return {state().dense_from, static_cast<int32_t>(gradients_.size() / kWidth), kWidth};
}

void Optimizer::record_update(Tape& tape, float average_decay, const NamedRows& named) const {
  const Parameter dense = dense_part();
  sum_over_processes(tape, {dense.rows}, {gradients_.data(), dense.width});
  record_own_update(tape, average_decay, named);
}

void Optimizer::record_own_update(Tape& tape, float average_decay, const NamedRows& named) const {
  const Parameter dense = dense_part();
  const Out gradients{gradients_.data(), dense.width};
  tape.begin("adam");
  auto* rates = tape.take<AdamRates>(1);
  tape.answer_for({dense.rows}, gradients);
  tape.run(AdvanceStep{step_.data(), average_decay, rates});
  const size_t paced = items_.row_wise ? 0 : ceil_div<size_t>(items_.parameter.size(), dense.width);
  tape.run(AdamUpdate{{dense.rows},
                      rates,
                      updated(tape, dense),
                      gradients,
                      static_cast<int32_t>(paced),
                      items_.pace});
  if (row_wise_.rows == 0) return;
  tape.run(UpdateRows{named.rows.rows, named.numbers, named.gradient(),
                      sleeping_rows(tape, average_decay), step_.data(), rates});
}

void Optimizer::record_catch_up(Tape& tape, float average_decay, In late_gradients) const {
  if (row_wise_.rows == 0) return;
  tape.begin("catch up rows");
  tape.run(CatchUpRows{
      {row_wise_.rows}, sleeping_rows(tape, average_decay), step_.data(), late_gradients});
}

float Optimizer::take_loss() {
  std::vector<Step> step = step_.read();
  const float loss = std::exchange(step[0].loss, 0);
  step_.write(step);
  return loss;
}

OptimizerState Optimizer::save() const {
  return {step_.read()[0].number, weights_.on_host(),  means_.on_host(),
          variances_.on_host(),   averages_.on_host(), row_steps_.on_host()};
}

void Optimizer::restore(const OptimizerState& saved) {
  restore_into(weights_, saved.weights);
  restore_into(means_, saved.means);
  restore_into(variances_, saved.variances);
  restore_into(averages_, saved.averages);
  restore_into(row_steps_, saved.row_steps);
  std::vector<Step> step = step_.read();
  step[0].number = saved.steps;
  step_.write(step);
}

}  // namespace hyperclr
