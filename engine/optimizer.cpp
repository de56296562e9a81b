#include "engine/optimizer.h"

#include <stdexcept>
#include <utility>

namespace hyperclr {

Optimizer::Optimizer(Device& device, const std::vector<float>& weights, const Step& first_step)
    : step_(device, std::vector{first_step}),
      weights_(device, weights),
      gradients_(device, weights.size()),
      means_(device, weights.size()),
      variances_(device, weights.size()),
      averages_(device, weights) {}

void Optimizer::record_update(Tape& tape, float average_decay) const {
  constexpr int32_t kWidth = Parameters::kAlignment;
  const Rows rows{static_cast<int32_t>(weights_.size() / kWidth)};
  const auto updated = [&](const Buffer<float>& buffer) {
    const Out matrix{buffer.data(), kWidth};
    tape.answer_for(rows, matrix);
    return matrix;
  };
  tape.begin("adam");
  tape.run(Adam{rows,
                step_.data(),
                average_decay,
                {updated(weights_), updated(gradients_), updated(means_), updated(variances_),
                 updated(averages_)}});
}

float Optimizer::take_loss() {
  std::vector<Step> step = step_.read();
  const float loss = std::exchange(step[0].loss, 0);
  step_.write(step);
  return loss;
}

OptimizerState Optimizer::save() const {
  return {step_.read()[0].number, weights_.read(), means_.read(), variances_.read(),
          averages_.read()};
}

void Optimizer::restore(const OptimizerState& saved) {
  const auto fill = [](Buffer<float>& buffer, const std::vector<float>& values) {
    if (values.size() != buffer.size()) {
      throw std::runtime_error("the saved weights do not fit this network; train again");
    }
    buffer.write(values);
  };
  fill(weights_, saved.weights);
  fill(means_, saved.means);
  fill(variances_, saved.variances);
  fill(averages_, saved.averages);
  std::vector<Step> step = step_.read();
  step[0].number = saved.steps;
  step_.write(step);
}

}  // namespace hyperclr
