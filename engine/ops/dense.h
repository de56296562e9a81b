// Ops that treat each row on its own.
#pragma once

#include <initializer_list>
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

Tensor gather(const Tensor& table, Indices indices);
Tensor linear(const Tensor& x, const Linear& layer);

// scale × the sum of the first `rows` rows of each term
Tensor sum(Rows rows, const std::vector<Tensor>& terms, float scale = 1);

Tensor concat(const Tensor& left, const Tensor& right);
std::pair<Tensor, Tensor> halves(const Tensor& x);

Tensor tanh(const Tensor& x);
Tensor gelu(const Tensor& x);
// `draws` has a stream for each row. Outside training this returns x.
Tensor dropout(const Tensor& x, const Random* draws, float rate);

// Of x + residual, if there is one.
Tensor layer_norm(const Tensor& x, const Norm& norm, const std::optional<Tensor>& residual = {});
// Scales each row to `length`.
Tensor normalize(const Tensor& x, float length = 1);

}  // namespace hyperclr
