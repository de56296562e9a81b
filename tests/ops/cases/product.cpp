#include <cmath>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct LayerShape {
  int rows;
  int in;
  int out;
  Activation::Function function = Activation::kNone;
  bool biased = true;
  Precision precision = Precision::fp32;
};

void affine(Trial& t, const LayerShape& shape) {
  const auto [n, in, out, function, biased, precision] = shape;
  Tensor x = t.input(n, in), w = t.input(in, out, 2 / std::sqrt(in)),
         bias = t.input(1, out, biased ? 1 : 0);
  Tensor dy = t.input(n, out);
  if (precision == Precision::bf16) {
    // Factors that bf16 holds exactly give the same products whether or not a device rounds them.
    for (Tensor* factor : {&x, &w, &dy})
      t.overwrite(*factor, map(*factor, reference::nearest_bf16));
  }
  const Tensor y = t.output(n, out);
  const Tensor dx = t.sink(n, in), dw = t.total(in, out), dbias = t.total(1, out);
  for (const Tensor& tensor : {x, y, dy, dx}) t.give_up_spare_rows(tensor);
  const auto formula = [&] {
    Dense sums = reference::linear(x, w, bias);
    if (shape.function == Activation::kNone) return sums;
    return shape.function == Activation::kTanh ? reference::tanh(sums) : reference::gelu(sums);
  };
  const Out slopes = function == Activation::kNone ? Out{} : t.output(n, out);
  const Affine op{t.rows(n),          x, w,        biased ? bias.data() : nullptr,
                  {function, slopes}, y, precision};
  t.run(op);
  t.run(AffineBackward{op, dy, dx, dw, biased ? dbias.data() : nullptr});
  t.expect(y, formula());
  if (precision == Precision::bf16 && slopes) t.tolerance = 0x1p-7;  // g is not such a factor
  t.expect_gradients(formula, dy, {{x, dx}, {w, dw}});
  if (biased) t.expect_gradients(formula, dy, {{bias, dbias}});
}

struct BlockShape {
  int rows;
  int dim;
  int hidden;
  Precision precision = Precision::fp32;
};

void feed_forward(Trial& t, const BlockShape& shape) {
  const auto [n, dim, wide, precision] = shape;
  // The hidden layer is rounded, as are the other factors.
  if (precision == Precision::bf16) t.tolerance = 0x1p-6;
  Tensor x = t.input(n, dim), w1 = t.input(dim, wide, 2 / std::sqrt(dim)), b1 = t.input(1, wide);
  Tensor w2 = t.input(wide, dim, 2 / std::sqrt(wide)), b2 = t.input(1, dim);
  const Tensor y = t.output(n, dim), inferred = t.output(n, dim), dy = t.input(n, dim);
  const Tensor dx = t.sink(n, dim), dw1 = t.total(dim, wide), db1 = t.total(1, wide);
  const Tensor dw2 = t.total(wide, dim), db2 = t.total(1, dim);
  for (const Tensor& tensor : {x, y, inferred, dy, dx}) t.give_up_spare_rows(tensor);
  const auto memory = [&] { return Out(t.blank<float>(t.capacity(shape.rows), shape.hidden)); };
  const auto formula = [&] {
    return reference::linear(reference::gelu(reference::linear(x, w1, b1)), w2, b2);
  };
  const Out hidden = memory(), dhidden = memory();
  Affine widen{t.rows(n), x, w1, b1.data(), {Activation::kGelu}, hidden, precision};
  Affine narrow{widen.rows, hidden, w2, b2.data(), {}, inferred, precision};
  t.run(FeedForward{widen, narrow});
  t.expect(inferred, formula());
  widen.activation.slopes = memory();
  narrow.y = y;
  t.run(FeedForward{widen, narrow});
  t.run(FeedForwardBackward{{widen, dhidden, dx, dw1, db1.data()},
                            {narrow, dy, {dhidden}, dw2, db2.data()}});
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}, {w1, dw1}, {b1, db1}, {w2, dw2}, {b2, db2}});
}

}  // namespace

Cases product_cases() {
  constexpr Precision kBf16 = Precision::bf16;
  return {
      {"product/one_row", affine, {1, 16, 16}},
      {"product/widening", affine, {13, 24, 72, Activation::kGelu}},
      {"product/narrowing", affine, {101, 136, 24, Activation::kTanh}},
      {"product/no_bias", affine, {35, 24, 136, Activation::kNone, false}},
      // So many that a GPU cuts the weights' gradient into slices.
      {"product/many_rows", affine, {2111, 16, 24, Activation::kTanh}},
      {"product/many_rows_no_bias", affine, {2111, 8, 8, Activation::kNone, false}},
      // So many that several CPU threads take them in more than one round.
      {"product/two_rounds", affine, {6203, 4, 8}},
      // So wide that a GPU calls cuBLAS.
      {"product/dim_512", affine, {5, 512, 264, Activation::kGelu}},
      {"product/dim_512_no_bias", affine, {3, 136, 512, Activation::kNone, false}},
      {"product_bf16/one_row", affine, {1, 16, 16, Activation::kNone, true, kBf16}},
      {"product_bf16/widening", affine, {13, 24, 72, Activation::kGelu, true, kBf16}},
      {"product_bf16/narrowing", affine, {101, 136, 24, Activation::kNone, true, kBf16}},
      {"product_bf16/many_rows", affine, {1303, 12, 20, Activation::kNone, true, kBf16}},
      {"product_bf16/dim_512", affine, {5, 512, 264, Activation::kNone, false, kBf16}},
      {"feed_forward/one_row", feed_forward, {1, 16, 64}},
      {"feed_forward/dim_24", feed_forward, {53, 24, 96}},
      {"feed_forward/dim_136", feed_forward, {7, 136, 544}},
      {"feed_forward/many_rows", feed_forward, {1303, 4, 20}},
      {"feed_forward_bf16/one_row", feed_forward, {1, 16, 64, kBf16}},
      {"feed_forward_bf16/dim_24", feed_forward, {53, 24, 96, kBf16}},
      {"feed_forward_bf16/dim_136", feed_forward, {7, 136, 544, kBf16}},
      {"feed_forward_bf16/two_rounds", feed_forward, {6203, 4, 20, kBf16}},
  };
}

}  // namespace hyperclr::op_tests
