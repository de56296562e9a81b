#include "engine/ops/dense.h"

namespace hyperclr {
namespace {

template <class Function>
Tensor activate(const char* name, const Tensor& x) {
  Tape& tape = *x.tape;
  tape.begin(name);
  const Tensor y = tape.tensor(x.rows, x.width());
  tape.run(Activate<Function>{x.rows, x.value, y.value});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(ActivateBackward<Function>{x.rows, x.value, dy, tape.sink(x)});
  });
  return y;
}

// Some of x's columns. Its gradient covers only those, so the rest start at zero.
Tensor columns(const Tensor& x, int32_t first, int32_t count) {
  Tape& tape = *x.tape;
  tape.begin("columns");
  const Tensor y = tape.tensor(x.rows, count);
  tape.run(Copy{x.rows, x.value.columns(first, count), {y.value}});
  tape.on_backward(y, [=, &tape](Out dy) {
    const Sink dx = tape.sink(x);
    if (!dx.add) tape.run(Copy{.rows = x.rows, .x = x.value, .y = dx, .filled = {0}});
    tape.run(Copy{x.rows, dy, {dx.matrix.columns(first, count), true}});
  });
  return y;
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

Tensor linear(const Tensor& x, const Linear& layer) {
  Tape& tape = *x.tape;
  tape.begin("linear");
  const Out w = tape[layer.weight].value;
  const Tensor y = tape.tensor(x.rows, w.width);
  tape.run(
      Product{x.rows, x.value, w, {y.value}, layer.bias ? tape[*layer.bias].value.data : nullptr});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(WeightGradient{x.rows, x.value, dy, tape.gradient(layer.weight)});
    if (layer.bias) tape.run(ColumnSum{x.rows, dy, tape.gradient(*layer.bias).data});
    tape.run(Product{.rows = x.rows, .x = dy, .w = w, .y = tape.sink(x), .transposed = true});
  });
  return y;
}

Tensor sum(Rows rows, const std::vector<Tensor>& terms, float scale) {
  Tape& tape = *terms.front().tape;
  tape.begin("sum");
  const Tensor y = tape.tensor(rows, terms.front().width());
  for (const Tensor& term : terms) {
    tape.run(Copy{rows, term.value, {y.value, &term != terms.data()}, scale});
  }
  tape.on_backward(y, [=, &tape](Out dy) {
    for (const Tensor& term : terms) tape.run(Copy{term.rows, dy, tape.sink(term), scale, rows});
  });
  return y;
}

Tensor concat(const Tensor& left, const Tensor& right) {
  Tape& tape = *left.tape;
  tape.begin("concat");
  const Tensor y = tape.tensor(left.rows, left.width() + right.width());
  tape.run(Copy{y.rows, left.value, {y.value}});
  tape.run(Copy{y.rows, right.value, {y.value.columns(left.width(), right.width())}});
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(Copy{y.rows, dy.columns(0, left.width()), tape.sink(left)});
    tape.run(Copy{y.rows, dy.columns(left.width(), right.width()), tape.sink(right)});
  });
  return y;
}

std::pair<Tensor, Tensor> halves(const Tensor& x) {
  const int32_t half = x.width() / 2;
  return {columns(x, 0, half), columns(x, half, half)};
}

Tensor tanh(const Tensor& x) { return activate<Tanh>("tanh", x); }

Tensor gelu(const Tensor& x) { return activate<Gelu>("gelu", x); }

Tensor dropout(const Tensor& x, const Random* draws, float rate) {
  Tape& tape = *x.tape;
  if (!tape.training() || rate == 0) return x;
  tape.begin("dropout");
  const uint32_t site = tape.new_site();
  const Tensor y = tape.tensor(x.rows, x.width());
  tape.run(Dropout{x.rows, draws, site, rate, x.value, {y.value}});
  tape.on_backward(
      y, [=, &tape](Out dy) { tape.run(Dropout{x.rows, draws, site, rate, dy, tape.sink(x)}); });
  return y;
}

Tensor layer_norm(const Tensor& x, const Norm& norm, const std::optional<Tensor>& residual) {
  Tape& tape = *x.tape;
  tape.begin("layer norm");
  const Tensor y = tape.tensor(x.rows, x.width());
  const LayerNorm forward{x.rows,
                          x.value,
                          residual ? residual->value : Out{},
                          tape[norm.gain].value.data,
                          tape[norm.bias].value.data,
                          y.value,
                          tape.output<float>(x.rows, x.width()),
                          tape.output<float>(x.rows).data};
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    tape.run(LayerNormBackward{x.rows, dy, forward.unit, forward.inverse, forward.gain,
                               tape.sink(x), residual ? tape.sink(*residual) : Sink{}});
    tape.run(ColumnSum{x.rows, dy, tape.gradient(norm.gain).data, forward.unit});
    tape.run(ColumnSum{x.rows, dy, tape.gradient(norm.bias).data});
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
