#include "tests/reference/adam.h"

#include <algorithm>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct AdamShape {
  Size size;  // of the gradients
  float average_decay;
  int steps_before = 0;
  float pace = 1;  // the rate is given as 1 / pace of itself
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
  const auto step =
      t.one(Step{.number = wanted.steps, .learning_rate = kLearningRate / shape.pace});
  const auto rates = t.blank<AdamRates>(1);
  for (int i = 0; i < kSteps; ++i) {
    Dense fresh = t.random(n, dim, bound);
    fresh[0][0] = 0;  // as for an item that no batch has held
    t.overwrite(gradients, fresh);
    t.run(AdvanceStep{step, shape.average_decay, rates});
    t.run(AdamUpdate{
        t.rows(n), rates, {weights, means, variances, averages}, gradients, n, shape.pace});
    wanted.step(fresh);
    t.expect(weights, wanted.weights);
    t.expect(averages, wanted.averages());
    t.expect(gradients, Dense(n, dim));
  }
  t.expect(means, wanted.means);
  t.expect(variances, wanted.variances);
  Trial::require(t.read<Step>(step)[0].number == wanted.steps, "every step is counted");
}

// Sleeping rows end where they would have, had they been given zeros. So late in training the
// rates barely change from step to step, which leaves the error of the average alone: it takes a
// sleeping row's moves as made at once.
void adam_by_rows(Trial& t, const AdamShape& shape) {
  constexpr float kLearningRate = 0.01F;
  constexpr int kSteps = 30;
  const auto [n, dim, bound] = shape.size;
  reference::Adam wanted{t.random(n, dim), kLearningRate, shape.average_decay, shape.steps_before};
  if (wanted.steps > 0) {
    wanted.variances = Dense(n, dim, bound * bound);
    wanted.weight_sums = wanted.weights;
  }
  const Tensor weights = t.input(wanted.weights), averages = t.input(wanted.weights);
  const Tensor means = t.input(wanted.means), variances = t.input(wanted.variances);
  const SleepingRows table{{weights, means, variances, averages},
                           t.list(std::vector<int64_t>(n, wanted.steps)),
                           shape.average_decay,
                           shape.pace};
  const auto step =
      t.one(Step{.number = wanted.steps, .learning_rate = kLearningRate / shape.pace});
  const auto rates = t.blank<AdamRates>(1);
  for (int i = 0; i < kSteps; ++i) {
    const Integers named = distinct_indices(t, wanted.steps < kSteps ? n : 2, n);
    const Tensor gradients = t.input(count(named), dim, bound);
    t.run(AdvanceStep{step, shape.average_decay, rates});
    t.run(UpdateRows{t.rows(count(named)), t.list(named), gradients, table, step, rates});
    Dense dense(n, dim);
    for (int r = 0; r < count(named); ++r) std::copy_n(gradients[r], dim, dense[named[r]]);
    wanted.step(dense);
  }
  t.run(CatchUpRows{t.rows(n), table, step});
  t.expect(weights, wanted.weights);
  t.expect(means, wanted.means);
  t.expect(variances, wanted.variances);
  if (shape.steps_before > 0 && shape.average_decay > 0) t.tolerance = 4e-3;
  t.expect(averages, wanted.averages());
}

// It moves the weights as far as Adam would in the end, had it come as one step's gradient.
void late_gradient(Trial& t, const AdamShape& shape) {
  const auto [n, dim, bound] = shape.size;
  reference::Adam wanted{Dense(n, dim), 0.01, 0, shape.steps_before};
  wanted.variances = Dense(n, dim, 0.01 * bound * bound);
  const Tensor weights = t.input(wanted.weights), gradients = t.input(n, dim, bound);
  const SleepingRows table{
      {weights, t.input(wanted.means), t.input(wanted.variances), t.input(n, dim)},
      t.list(std::vector<int64_t>(n, wanted.steps)),
      0};
  const auto step = t.one(Step{.number = wanted.steps, .learning_rate = 0.01F});
  t.run(CatchUpRows{t.rows(n), table, step, gradients});
  wanted.step(gradients);
  for (int i = 0; i < 100; ++i) wanted.step(Dense(n, dim));
  t.tolerance = 6e-3;  // meanwhile the variance decays a little
  t.expect(weights, wanted.weights);
}

}  // namespace

Cases adam_cases() {
  return {
      {"adam/first_steps", adam, {{19, 136}, 0.99F}},
      {"adam/later_steps", adam, {{2, 24}, 0.99F, 300}},
      {"adam/no_average", adam, {{1, 16}, 0}},
      {"adam/paced", adam, {{5, 24}, 0.99F, 0, 4}},
      {"adam_by_rows/paced", adam_by_rows, {{9, 16}, 0, 20'000, 4}},
      {"adam_by_rows/all_awake", adam_by_rows, {{3, 136}, 0.99F}},
      {"adam_by_rows/most_asleep", adam_by_rows, {{19, 24}, 0.97F, 20'000}},
      {"adam_by_rows/no_average", adam_by_rows, {{9, 16}, 0, 20'000}},
      {"adam_by_rows/late_gradient", late_gradient, {{5, 72}, 0, 20'000}},
      {"adam/near_epsilon", adam, {{3, 72, 1e-8}, 0.5F}},
  };
}

}  // namespace hyperclr::op_tests
