#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct LayerNormShape {
  Size size;
  bool residual = true;
  double mean = 0;
  float dropout = 0;
};

void layer_norm(Trial& t, const LayerNormShape& shape) {
  const auto [n, dim, bound] = shape.size;
  const Rows rows = t.rows(n);
  Tensor x = t.input(t.random(n, dim, bound) + Dense(1, dim, shape.mean));
  Tensor residual = t.input(n, dim, bound), gain = t.input(1, dim), bias = t.input(1, dim);
  const Tensor y = t.output(n, dim), unit = t.output(n, dim);
  const auto inverse = t.blank<float>(n);
  const Dense before = dropout_mask(n, dim, 3, shape.dropout),
              after = dropout_mask(n, dim, 4, shape.dropout / 2);
  const auto formula = [&] {
    return after *
           reference::layer_norm(shape.residual ? before * x + residual : before * x, gain, bias);
  };
  const Random* draws = t.list(row_streams(n));
  const LayerNorm op{rows,
                     x,
                     shape.residual ? residual : In{},
                     gain.data(),
                     bias.data(),
                     y,
                     unit,
                     inverse,
                     {draws, 3, shape.dropout},
                     {draws, 4, shape.dropout / 2}};
  t.run(op);
  t.expect(y, formula());

  const Tensor dy = t.input(n, dim), dx = t.sink(n, dim), dresidual = t.sink(n, dim);
  const Tensor dgain = t.total(1, dim), dbias = t.total(1, dim);
  t.run(LayerNormBackward{rows, op, dy, dx, shape.residual ? dresidual : Sink{}});
  t.run(ColumnSums{rows, {dy, dgain.data(), unit}, {dy, dbias.data()}});
  t.expect_gradients(formula, dy, {{x, dx}, {gain, dgain}, {bias, dbias}});
  if (shape.residual) t.expect_gradients(formula, dy, {{residual, dresidual}});
}

void normalize(Trial& t, const Size& size) {
  constexpr float kLength = 12;
  const auto [n, dim, bound] = size;
  Tensor x = t.input(n, dim, bound);
  const Tensor y = t.output(n, dim), dy = t.input(n, dim), dx = t.sink(n, dim);
  const auto formula = [&] { return reference::normalize(x, kLength); };
  t.run(Normalize{t.rows(n), x, kLength, y});
  t.run(NormalizeBackward{t.rows(n), x, kLength, dy, dx});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}});
}

void rows_of_zeros(Trial& t) {
  const Tensor x = t.input(Dense(2, 24)), gain = t.input(1, 24), bias = t.input(1, 24);
  const Tensor y = t.output(2, 24), unit = t.output(2, 24);
  t.run(LayerNorm{t.rows(2), x, {}, gain.data(), bias.data(), y, unit, t.blank<float>(2)});
  t.expect(y, x + bias);
  t.run(Normalize{t.rows(2), x, 1, y});
  t.expect(y, x);
}

}  // namespace

Cases norm_cases() {
  return {
      {"layer_norm/one_row", layer_norm, {{1, 16}}},
      {"layer_norm/dim_24", layer_norm, {.size = {37, 24}, .residual = false}},
      {"layer_norm/dim_136", layer_norm, {{19, 136}}},
      {"layer_norm/dim_512", layer_norm, {{3, 512}}},
      {"layer_norm/off_centre", layer_norm, {.size = {5, 72}, .mean = 4}},
      {"layer_norm/near_epsilon", layer_norm, {{5, 72, 1e-4}}},
      {"layer_norm/dropout", layer_norm, {.size = {37, 24}, .dropout = 0.5F}},
      {"layer_norm/dropout_dim_136", layer_norm, {.size = {5, 136}, .dropout = 0.2F}},
      {"normalize/one_row", normalize, {1, 16}},
      {"normalize/dim_72", normalize, {37, 72}},
      {"normalize/dim_512", normalize, {3, 512}},
      {"normalize/near_epsilon", normalize, {5, 24, 1e-6}},
      {"norms/rows_of_zeros", rows_of_zeros},
  };
}

}  // namespace hyperclr::op_tests
