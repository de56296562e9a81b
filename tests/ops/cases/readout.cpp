#include <algorithm>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct WindowShape {
  Integers lengths;
  int dim;
  double bound = 2;
};

void running_mean(Trial& t, const WindowShape& shape) {
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, dim = shape.dim;
  Tensor x = t.input(n, dim, shape.bound);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim), dx = t.sink(n, dim);
  const auto formula = [&] { return reference::running_mean(x, packed.positions); };
  t.run(RunningMean{packed.packing.windows, packed.packing.offsets, x, y});
  t.run(RunningMeanBackward{packed.packing.windows, packed.packing.offsets, dy, dx});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}});
}

void readout(Trial& t, const WindowShape& shape) {
  const Packed packed(t, shape.lengths);
  const int n = packed.tokens, dim = shape.dim;
  const Rows rows = packed.packing.tokens;
  Tensor a = t.input(n, dim, shape.bound), b = t.input(n, dim, shape.bound);
  Tensor f = t.input(1, dim), x = t.input(n, dim);
  const Tensor p = t.output(n, dim), dp = t.input(n, dim);
  const Tensor da = t.sink(n, dim), db = t.sink(n, dim), dx = t.sink(n, dim);
  const Tensor df_rows = t.output(n, dim), df = t.total(1, dim);
  const auto formula = [&] { return reference::readout(a, b, f, x, packed.positions); };
  const int longest = std::ranges::max(shape.lengths);
  const Readout op{rows, packed.packing, a, b, f.data(), x, p, t.blank<float>(n, longest)};
  const Tensor alone = t.output(n, dim);
  t.run(Readout{rows, packed.packing, a, b, f.data(), x, alone, {nullptr, longest}});
  t.expect(alone, formula());
  t.run(op);
  t.run(ReadoutBackward{rows, op, dp, da, db, dx, df_rows});
  t.run(ColumnSums{rows, {df_rows, df.data()}});
  t.expect(p, formula());
  t.expect_gradients(formula, dp, {{a, da}, {b, db}, {f, df}, {x, dx}});
}

struct GateShape {
  Size size;  // its bound is the weights'
  int views;
  int user_rows = 1;
};

void gate(Trial& t, const GateShape& shape) {
  const int n = shape.size.rows, dim = shape.size.dim, width = shape.views * dim;
  const Rows rows = t.rows(n);
  Tensor z = t.input(n, width), p = t.input(n, dim);
  Tensor w_view = t.input(1, dim, shape.size.bound), w_user = t.total(shape.user_rows, dim);
  t.overwrite(w_user, t.random(shape.user_rows, dim, shape.size.bound));
  const Integers picks = t.indices(n, shape.user_rows);
  const Tensor q = t.output(n, width), dq = t.input(n, width);
  const Tensor dz = t.sink(n, width), dp = t.sink(n, dim);
  const Tensor view_rows = t.output(n, dim), user_rows = t.output(n, dim);
  const Tensor dw_view = t.total(1, dim), dw_shared = t.total(1, dim),
               dw_user = t.total(shape.user_rows, dim);
  const auto formula = [&] {
    Dense gated(n, 0);
    for (int first = 0; first < width; first += dim) {
      gated = side_by_side(
          gated, reference::gate(columns(z, first, dim), p, w_view, gather(w_user, picks)));
    }
    return gated;
  };
  const int* pick = t.list(picks);
  const Gate op{rows, z, p, w_view.data(), w_user.data(), q, shape.user_rows > 1 ? pick : nullptr};
  t.run(op);
  t.run(GateBackward{rows, op, dq, dz, dp, view_rows, user_rows});
  t.run(ColumnSums{rows, {view_rows, dw_view.data()}, {user_rows, dw_shared.data()}});
  t.run(GatherBackward{rows, pick, user_rows, {shape.user_rows}, dw_user});
  t.expect(q, formula());
  t.expect_gradients(formula, dq, {{z, dz}, {p, dp}, {w_view, dw_view}, {w_user, dw_user}});
  if (shape.user_rows == 1) t.expect_gradients(formula, dq, {{w_user, dw_shared}});
}

}  // namespace

Cases readout_cases() {
  const Integers mixed{1, 7, 1, 1, 35, 2};
  return {
      {"running_mean/one_event", running_mean, {{1}, 16}},
      {"running_mean/mixed_windows", running_mean, {mixed, 136}},
      {"running_mean/many_windows", running_mean, {Integers(19, 3), 24}},
      {"readout/one_event", readout, {{1}, 16}},
      {"readout/mixed_windows", readout, {mixed, 24}},
      {"readout/dim_136", readout, {{5, 1, 9}, 136}},
      {"readout/dim_512", readout, {{3, 1}, 512}},
      {"readout/saturated", readout, {{6, 4}, 72, 100}},
      {"gate/one_row", gate, {{1, 16}, 1}},
      {"gate/two_views", gate, {{37, 24}, 2}},
      {"gate/three_views", gate, {{5, 136, 0.3}, 3}},
      {"gate/per_position", gate, {{37, 24}, 2, 5}},
      {"gate/dim_512", gate, {{2, 512, 0.1}, 2}},
  };
}

}  // namespace hyperclr::op_tests
