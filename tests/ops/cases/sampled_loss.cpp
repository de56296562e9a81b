#include <algorithm>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct SampledShape {
  Integers lengths;  // of the windows
  int negatives;
  int candidates;
  int dim;
  bool hide_inputs = true;
  double bound = 1;
  Precision precision = Precision::fp32;
};

// Some slots are unused, and some repeat the first target.
Targets draw_targets(Trial& t, Dense& shares) {
  constexpr int kSlots = 3;
  Integers targets(shares.rows * kSlots, -1);
  Dense weights(shares.rows, kSlots);
  for (int q = 0; q < shares.rows; ++q) {
    const int present = kSlots - q % kSlots;
    for (int k = 0; k < present; ++k) {
      const int c = k == 2 && q % 2 == 0 ? targets[q * kSlots] : t.below(shares.width);
      targets[q * kSlots + k] = c;
      shares[q][c] += weights[q][k] = 1. / present;
    }
  }
  return {t.list(targets, kSlots), t.input(weights)};
}

void sampled_loss(Trial& t, const SampledShape& shape) {
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, m = shape.candidates;
  t.tolerance *= 2 * shape.bound * shape.bound;
  Tensor queries = t.input(n, shape.dim, shape.bound);
  Tensor candidates = t.input(m, shape.dim, shape.bound);
  if (shape.precision == Precision::bf16) {
    t.tolerance = 1e-2;
    for (Tensor* x : {&queries, &candidates}) t.overwrite(*x, map(*x, reference::nearest_bf16));
  }
  const Tensor offsets = t.input(1, shape.negatives, 3);
  const Integers inputs = t.indices(n, m);
  Dense shares(n, m);
  const Targets targets = draw_targets(t, shares);

  const auto hidden = t.list(std::vector<Word>(ceil_div(n, 64) * shape.negatives), shape.negatives);
  t.run(HideNegatives{packed.packing.tokens, packed.packing,
                      shape.hide_inputs ? t.list(inputs).data : nullptr, targets.candidates,
                      hidden});
  Tensor loss = t.total(1, 1);
  t.overwrite(loss, Dense(1, 1, 1));  // a scale for the tolerance, where the term itself is 0
  const Tensor dqueries = t.sink(n, shape.dim), dcandidates = t.sink(m, shape.dim);
  const Logits logits{t.rows(n),      queries, {shape.negatives}, candidates,
                      offsets.data(), hidden,  shape.precision};
  t.run(SampledCrossEntropy{{logits, targets, 1, loss.data(), dqueries, dcandidates}, t.rows(m)});

  const Dense corrections = reference::tabulate(n, m, [&](int q, int c) {
    if (shares[q][c] > 0) return 0.;
    const bool input = std::count(&inputs[q - packed.positions[q]], &inputs[q] + 1, c) > 0;
    return c >= shape.negatives || (input && shape.hide_inputs) ? reference::kRuledOut
                                                                : offsets[0][c];
  });
  const auto formula = [&] {
    const Dense scores = product(queries, transpose(candidates)) + corrections;
    return Dense(1, 1, reference::cross_entropy(scores, shares));
  };
  t.expect(loss, formula());
  t.expect_gradients(formula, Dense(1, 1, 1), {{queries, dqueries}, {candidates, dcandidates}});
}

}  // namespace

Cases sampled_loss_cases() {
  return {
      {"sampled_loss/one_negative", sampled_loss, {{9, 1, 4}, 1, 4, 16}},
      {"sampled_loss/all_are_negatives", sampled_loss, {{7, 3}, 21, 21, 24}},
      {"sampled_loss/many_tiles", sampled_loss, {{40, 1, 50, 45, 3}, 130, 200, 24}},
      {"sampled_loss/inputs_stay", sampled_loss, {{12, 5}, 9, 15, 136, false}},
      {"sampled_loss/large_logits", sampled_loss, {{6, 5}, 3, 40, 24, true, 8}},
      {"sampled_loss/bf16", sampled_loss, {{40, 27}, 70, 150, 64, true, 0.5, Precision::bf16}},
  };
}

}  // namespace hyperclr::op_tests
