#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct LinearShape {
  int rows;
  int in;
  int out;
};

// A whole linear layer, whose backward pass is a transposed Product and a WeightGradient.
void linear(Trial& t, const LinearShape& shape) {
  const auto [n, in, out] = shape;
  const Rows rows = t.rows(n);
  Tensor x = t.input(n, in), w = t.input(in, out), bias = t.input(1, out);
  const Tensor y = t.sink(n, out), dy = t.input(n, out);
  const Tensor dx = t.sink(n, in), dw = t.total(in, out), dbias = t.total(1, out);
  for (const Tensor& tensor : {x, y, dy, dx}) t.give_up_spare_rows(tensor);
  const auto formula = [&] { return reference::linear(x, w, bias); };
  t.run(Product{rows, x, w, y, bias.data()});
  t.run(Product{.rows = rows, .x = dy, .w = w, .y = dx, .transposed = true});
  t.run(WeightGradient{rows, x, dy, dw});
  t.run(ColumnSum{rows, dy, dbias.data()});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}, {w, dw}, {bias, dbias}});
}

// Without a bias the result may have any width, as the catalogue's logits do.
void odd_width(Trial& t, const LinearShape& shape) {
  const auto [n, in, out] = shape;
  const Tensor x = t.input(n, in), w = t.input(in, out), flipped = t.input(transpose(w));
  for (const bool transposed : {false, true}) {
    const Tensor y = t.sink(n, out);
    t.give_up_spare_rows(y);
    t.run(Product{t.rows(n), x, transposed ? flipped : w, y, nullptr, transposed});
    t.expect(y, product(x, w));
  }
}

}  // namespace

Cases product_cases() {
  return {
      {"product/one_row", linear, {1, 16, 16}},
      {"product/widening", linear, {13, 24, 72}},
      {"product/narrowing", linear, {101, 136, 24}},
      {"product/many_rows", linear, {611, 16, 24}},
      {"product/dim_512", linear, {5, 512, 264}},
      {"product/one_column", odd_width, {3, 16, 1}},
      {"product/odd_width", odd_width, {11, 72, 203}},
  };
}

}  // namespace hyperclr::op_tests
