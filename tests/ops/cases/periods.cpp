#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/graph_layers.h"

namespace hyperclr::op_tests {
namespace {

struct ChoiceShape {
  Size size;  // its bound is the keys'
  int versions;
};

void soft_choice(Trial& t, const ChoiceShape& shape) {
  const auto [n, dim, bound] = shape.size;
  t.tolerance *= bound;
  Tensor z = t.input(1, dim);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim);
  const Tensor dz_rows = t.output(n, dim), dz = t.total(1, dim);
  SoftChoice op{.rows = t.rows(n), .z = z.data(), .alpha = t.output(n, SoftChoice::kMost), .y = y};
  std::vector<Tensor> x, keys, dx, dkeys;
  for (int k = 0; k < shape.versions; ++k) {
    op.sources[k] = {x.emplace_back(t.input(n, dim)), keys.emplace_back(t.input(n, dim, bound))};
  }
  t.run(op);
  for (int k = 0; k < shape.versions; ++k) {
    t.run(SoftChoiceBackward::of(op, k, dy, dx.emplace_back(t.sink(n, dim)),
                                 dkeys.emplace_back(t.sink(n, dim)), dz_rows));
  }
  t.run(ColumnSums{op.rows, {dz_rows, dz.data()}});

  const auto formula = [&] {
    return reference::soft_choice({x.begin(), x.end()}, {keys.begin(), keys.end()}, z);
  };
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{z, dz}});
  for (int k = 0; k < shape.versions; ++k) {
    t.expect_gradients(formula, dy, {{x[k], dx[k]}, {keys[k], dkeys[k]}});
  }
}

// Periods start at the times 100, 200 and 300, or at the places 0, 2 and 5.
void cut_into_periods(Trial& t) {
  const Packed packed(t, {4, 1, 3, 3});
  const Tensor starts = t.input(reference::tabulate(2, 3, [](int clock, int period) {
    return Lists{{100, 200, 300}, {0, 2, 5}}[clock][period];
  }));
  const std::vector<Window> windows{
      {0, 0, 0, 4, 4}, {1, 4, 4, 5, 5}, {2, 5, 8, 11, 11}, {3, 11, 11, 14, 14}};
  const int64_t none = kUnknownTime;
  const std::vector<int64_t> times{7, 199, 200, 900, 300, none, none, none, 100, 250, 150};
  const Integers periods{0, 0, 1, 2, 2, 1, 1, 2, 0, 1, 1};
  const auto stretches = t.blank<int>(1);
  const auto offsets = t.blank<int>(4 * 3 + 1);
  const auto items_in = t.blank<int>(3, packed.tokens);
  t.run(CutIntoPeriods{packed.packing.windows,
                       {starts},
                       upload_windows(t, windows),
                       packed.packing.offsets,
                       t.list(counting(packed.tokens)),
                       t.list(times),
                       stretches,
                       offsets,
                       items_in});
  Lists wanted(3, Integers(packed.tokens, -1));
  for (int token = 0; token < packed.tokens; ++token) wanted[periods[token]][token] = token;
  t.expect(items_in, flatten(wanted));
  t.expect(offsets, {0, 2, 3, 4, 4, 4, 5, 5, 7, 8, 9, 11, 11});
  t.expect(stretches, {12});
}

void window_targets(Trial& t) {
  const Packed packed(t, {3, 1});
  const auto targets = t.blank<int>(2, 4);
  const Tensor weights = t.output(2, 4);
  t.run(ListWindowTargets{packed.packing.windows, packed.packing.offsets,
                          t.list(Integers{5, 6, 5, 2}),
                          t.list(Integers{6, 5, 5, 9, 9, -1, 3, -1}, 2), targets, weights});
  t.expect(targets, {5, 6, 5, 9, 2, 3, -1, -1});
  t.expect(weights, reference::tabulate(2, 4, [](int window, int slot) {
             return window == 0 ? 0.25 : 0.5 * (slot < 2 ? 1 : 0);
           }));
}

}  // namespace

Cases period_cases() {
  return {
      {"soft_choice/one_row", soft_choice, {{1, 16}, 2}},
      {"soft_choice/three_versions", soft_choice, {{37, 24}, 3}},
      {"soft_choice/dim_136", soft_choice, {{5, 136}, 2}},
      {"soft_choice/large_scores", soft_choice, {{40, 16, 60}, 3}},
      {"cut_into_periods/by_time_and_place", cut_into_periods},
      {"window_targets/two_windows", window_targets},
  };
}

}  // namespace hyperclr::op_tests
