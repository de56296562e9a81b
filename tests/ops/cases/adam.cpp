#include "tests/reference/adam.h"

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct AdamShape {
  Size size;  // of the gradients
  float average_decay;
  int steps_before = 0;
};

void adam(Trial& t, const AdamShape& shape) {
  constexpr float kLearningRate = 0.01F;
  constexpr int kSteps = 4;
  const auto [n, dim, bound] = shape.size;
  reference::Adam wanted{t.random(n, dim, 0.02), kLearningRate, shape.average_decay};
  for (int i = 0; i < shape.steps_before; ++i) wanted.step(t.random(n, dim, bound));

  const Tensor weights = t.input(wanted.weights);
  const Tensor means = t.input(wanted.means), variances = t.input(wanted.variances);
  const Tensor averages = t.input(wanted.steps == 0 ? wanted.weights : wanted.averages());
  Tensor gradients = t.output(n, dim);
  const auto step = t.one(Step{.number = wanted.steps, .learning_rate = kLearningRate});
  for (int i = 0; i < kSteps; ++i) {
    Dense fresh = t.random(n, dim, bound);
    fresh[0][0] = 0;  // as for an item that no batch has held
    t.overwrite(gradients, fresh);
    t.run(Adam{
        t.rows(n), step, shape.average_decay, {weights, gradients, means, variances, averages}});
    wanted.step(fresh);
    t.expect(weights, wanted.weights);
    t.expect(averages, wanted.averages());
    t.expect(gradients, Dense(n, dim));
  }
  t.expect(means, wanted.means);
  t.expect(variances, wanted.variances);
  Trial::require(t.read<Step>(step)[0].number == wanted.steps, "every step is counted");
}

}  // namespace

Cases adam_cases() {
  return {
      {"adam/first_steps", adam, {{19, 136}, 0.99F}},
      {"adam/later_steps", adam, {{2, 24}, 0.99F, 300}},
      {"adam/no_average", adam, {{1, 16}, 0}},
      {"adam/near_epsilon", adam, {{3, 72, 1e-8}, 0.5F}},
  };
}

}  // namespace hyperclr::op_tests
