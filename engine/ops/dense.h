// Ops that treat each row on its own.
#pragma once

#include <optional>
#include <utility>

#include "engine/tape.h"

namespace hyperclr {

struct Linear {
  Parameter weight;  // [inputs × outputs]
  std::optional<Parameter> bias;
};

struct Norm {
  Parameter gain;
  Parameter bias;
};

// A negative index gives a row of zeros.
Tensor gather(const Tensor& table, Indices indices);
Tensor linear(const Tensor& x, const Linear& layer,
              Activation::Function function = Activation::kNone);
// narrow(gelu(widen(x))), for layers with biases that end at the width of x.
Tensor feed_forward(const Tensor& x, const Linear& widen, const Linear& narrow);
Tensor activate(const Tensor& x, Activation::Function function);

// Element by element.
Tensor multiply(const Tensor& a, const Tensor& b);
// `draws` has a stream for each row. Outside training, nothing is dropped.
Tensor dropout(const Tensor& x, const Random* draws, float rate);

// scale × the sum of the first `rows` rows of each term. No term has more rows than the first.
Tensor sum(Rows rows, const std::vector<Tensor>& terms, float scale = 1);

// Copies x into memory that the caller keeps.
void store(const Tensor& x, Out to);
// The same for scale × x, as one part of a sum or of a wider matrix. The caller answers for the
// whole.
void store_part(const Tensor& x, float scale, Sink to);

Tensor concat(const Tensor& left, const Tensor& right);
Tensor columns(const Tensor& x, int32_t first, int32_t count);
std::pair<Tensor, Tensor> halves(const Tensor& x);

// The rates before and after a norm, in training. `draws` has a stream for each row.
struct Dropouts {
  const Random* draws;
  float before = 0;
  float after = 0;
};

// drop(norm(drop(x) + residual))
Tensor layer_norm(const Tensor& x, const Norm& norm, const Tensor& residual, Dropouts drop);
// Scales each row to `length`.
Tensor normalize(const Tensor& x, float length = 1);

}  // namespace hyperclr
