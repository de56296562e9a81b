#include "engine/ops/dense.h"

#include <algorithm>

namespace hyperclr {
namespace {

// ReLU's slope jumps at 0, so two right devices may differ by 1 in it.
Out slopes_for(const Tensor& y, Activation::Function function) {
  if (!y.tape->training() || function == Activation::kNone) return {};
  return y.tape->output<float>(y.rows, y.width(), /*compared=*/function != Activation::kRelu);
}

Affine affine(Tape& tape, const Linear& layer, Rows rows, Out x, Activation activation, Out y) {
  const float* bias = layer.bias ? tape[*layer.bias].value.data : nullptr;
  return {rows, x, tape[layer.weight].value, bias, activation, y, tape.precision()};
}

AffineBackward affine_backward(Tape& tape, const Linear& layer, const Affine& forward, Out dy,
                               Sink dx) {
  return {forward, dy, dx, tape.gradient(layer.weight),
          layer.bias ? tape.gradient(*layer.bias).data : nullptr};
}

// Runs the copies in order, in as few launches as will hold them. None has more rows than `rows`.
void copy(Tape& tape, Rows rows, const std::vector<Copy>& parts) {
  for (size_t first = 0; first < parts.size(); first += Copies::kMost) {
    Copies copies{rows};
    std::copy_n(&parts[first], std::min<size_t>(Copies::kMost, parts.size() - first), copies.parts);
    tape.run(copies);
  }
}

// Outside training, nothing is dropped.
Dropout mask_of(Tape& tape, const Random* draws, float rate) {
  return tape.training() && rate > 0 ? Dropout{draws, tape.new_site(), rate} : Dropout{};
}

}  // namespace

Tensor gather(const Tensor& table, Indices indices) {
  Tape& tape = *table.tape;
  tape.begin("gather");
  const Tensor y = tape.tensor(indices.rows, table.width());
  tape.run(Gather{indices.rows, indices.data, table.value, {y.value}});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(GatherBackward{indices.rows, indices.data, dy, table.rows, tape.sink(table)});
  });
  return y;
}

Tensor linear(const Tensor& x, const Linear& layer, Activation::Function function) {
  Tape& tape = *x.tape;
  tape.begin("linear", tape.precision());
  const Tensor y = tape.tensor(x.rows, layer.weight.width);
  const Affine forward =
      affine(tape, layer, x.rows, x.value, {function, slopes_for(y, function)}, y.value);
  tape.run(forward);
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(affine_backward(tape, layer, forward, dy, tape.sink(x))); });
  return y;
}

Tensor feed_forward(const Tensor& x, const Linear& widen, const Linear& narrow) {
  Tape& tape = *x.tape;
  tape.begin("feed-forward", tape.precision());
  const auto take_hidden = [&tape, rows = x.rows, width = widen.weight.width] {
    return Out{tape.take<float>(static_cast<size_t>(rows.capacity) * width), width};
  };
  const Out hidden = take_hidden();
  const Activation gelu{Activation::kGelu, tape.training() ? take_hidden() : Out{}};
  const Tensor y = tape.tensor(x.rows, narrow.weight.width);
  const FeedForward forward{affine(tape, widen, x.rows, x.value, gelu, hidden),
                            affine(tape, narrow, x.rows, hidden, {}, y.value)};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    const Out dhidden = take_hidden();
    tape.run(FeedForwardBackward{affine_backward(tape, widen, forward.widen, dhidden, tape.sink(x)),
                                 affine_backward(tape, narrow, forward.narrow, dy, {dhidden})});
  });
  return y;
}

Tensor activate(const Tensor& x, Activation::Function function) {
  Tape& tape = *x.tape;
  tape.begin("activate");
  const Tensor y = tape.tensor(x.rows, x.width());
  const Out slopes = slopes_for(y, function);
  tape.run(Activate{x.rows, {function, slopes}, x.value, y.value});
  tape.on_backward(y, [=, &tape](Out dy) { tape.run(Multiply{x.rows, dy, slopes, tape.sink(x)}); });
  return y;
}

Tensor multiply(const Tensor& a, const Tensor& b) {
  Tape& tape = *a.tape;
  tape.begin("multiply");
  const Tensor y = tape.tensor(a.rows, a.width());
  tape.run(Multiply{y.rows, a.value, b.value, {y.value}});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(Multiply{y.rows, dy, b.value, tape.sink(a)});
    tape.run(Multiply{y.rows, dy, a.value, tape.sink(b)});
  });
  return y;
}

Tensor dropout(const Tensor& x, const Random* draws, float rate) {
  Tape& tape = *x.tape;
  const Dropout mask = mask_of(tape, draws, rate);
  if (mask.rate == 0) return x;
  tape.begin("dropout");
  const Tensor y = tape.tensor(x.rows, x.width());
  tape.run(Multiply{x.rows, x.value, {}, {y.value}, mask});
  tape.on_backward(y,
                   [=, &tape](Out dy) { tape.run(Multiply{x.rows, dy, {}, tape.sink(x), mask}); });
  return y;
}

Tensor sum(Rows rows, const std::vector<Tensor>& terms, float scale) {
  Tape& tape = *terms.front().tape;
  tape.begin("sum");
  const Tensor y = tape.tensor(rows, terms.front().width());
  std::vector<Copy> parts(terms.size());
  for (size_t t = 0; t < terms.size(); ++t)
    parts[t] = {rows, terms[t].value, {y.value, t > 0}, scale};
  copy(tape, rows, parts);
  tape.on_backward(y, [=, &tape](Out dy) mutable {
    for (size_t t = 0; t < terms.size(); ++t)
      parts[t] = {terms[t].rows, dy, tape.sink(terms[t]), scale, rows};
    copy(tape, terms.front().rows, parts);
  });
  return y;
}

void store(const Tensor& x, Out to) {
  Tape& tape = *x.tape;
  tape.begin("store");
  tape.answer_for(x.rows, to);
  copy(tape, x.rows, {{x.rows, x.value, {to}}});
}

void store_part(const Tensor& x, float scale, Sink to) {
  x.tape->begin("store");
  copy(*x.tape, x.rows, {{x.rows, x.value, to, scale}});
}

Tensor concat(const Tensor& left, const Tensor& right) {
  Tape& tape = *left.tape;
  tape.begin("concat");
  const Tensor y = tape.tensor(left.rows, left.width() + right.width());
  copy(tape, y.rows,
       {{y.rows, left.value, {y.value}},
        {y.rows, right.value, {y.value.columns(left.width(), right.width())}}});
  tape.on_backward(y, [=, &tape](Out dy) {
    copy(tape, y.rows,
         {{y.rows, dy.columns(0, left.width()), tape.sink(left)},
          {y.rows, dy.columns(left.width(), right.width()), tape.sink(right)}});
  });
  return y;
}

// The gradient covers only these columns, so the rest start at zero.
Tensor columns(const Tensor& x, int32_t first, int32_t count) {
  Tape& tape = *x.tape;
  tape.begin("columns");
  const Tensor y = tape.tensor(x.rows, count);
  copy(tape, x.rows, {{x.rows, x.value.columns(first, count), {y.value}}});
  tape.on_backward(y, [=, &tape](Out dy) {
    const Sink dx = tape.sink(x);
    copy(tape, x.rows,
         {{.rows = x.rows, .x = x.value, .y = dx, .filled = {0}},
          {x.rows, dy, {dx.matrix.columns(first, count), true}}});
  });
  return y;
}

std::pair<Tensor, Tensor> halves(const Tensor& x) {
  const int32_t half = x.width() / 2;
  return {columns(x, 0, half), columns(x, half, half)};
}

Tensor layer_norm(const Tensor& x, const Norm& norm, const Tensor& residual, Dropouts drop) {
  Tape& tape = *x.tape;
  tape.begin("layer norm");
  const Tensor y = tape.tensor(x.rows, x.width());
  const LayerNorm forward{x.rows,
                          x.value,
                          residual.value,
                          tape[norm.gain].value.data,
                          tape[norm.bias].value.data,
                          y.value,
                          tape.output<float>(x.rows, x.width()),
                          tape.output<float>(x.rows).data,
                          mask_of(tape, drop.draws, drop.before),
                          mask_of(tape, drop.draws, drop.after)};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(LayerNormBackward{x.rows, forward, dy, tape.sink(x), tape.sink(residual)});
    tape.run(ColumnSums{x.rows,
                        {dy, tape.gradient(norm.gain).data, forward.unit},
                        {dy, tape.gradient(norm.bias).data}});
  });
  return y;
}

Tensor normalize(const Tensor& x, float length) {
  Tape& tape = *x.tape;
  tape.begin("normalize");
  const Tensor y = tape.tensor(x.rows, x.width());
  tape.run(Normalize{x.rows, x.value, length, y.value});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(NormalizeBackward{x.rows, x.value, length, dy, tape.sink(x)});
  });
  return y;
}

}  // namespace hyperclr
