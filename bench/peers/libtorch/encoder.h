// Steps 5 to 8 of docs/model.md: from a batch's tokens to their states.
#pragma once

#include "bench/peers/libtorch/sparse.h"

namespace peer {

// The arrays that bench/compare/batches.cpp wrote.
struct Batch {
  Batch(const Setup& setup, const std::string& file);

  const Tensor& operator[](const std::string& name) const { return arrays.at(name); }

  Arrays arrays;
  Pattern pairs;        // each token, with itself and the earlier ones of its window
  Tensor mean_weights;  // with which `pairs` gives running means
};

// All of the batches whose files are named STEM0, STEM1, ...
std::vector<Batch> read_batches(const Setup& setup, const std::string& stem);

// Each row scaled to `length`.
Tensor normalize(const Tensor& x, double length = 1);

class Encoder {
 public:
  enum class Mode { training, ranking };

  Encoder(const Setup& setup, const Arrays& weights, Mode mode);

  // The queries of the catalogue: one for each token in training, and for each window in ranking.
  Tensor operator()(const Batch& batch, const Tensor& items, const Tensor& views) const;

 private:
  Tensor narrow(const std::string& name) const { return weights_.at(name).to(type_); }
  Tensor linear(const Tensor& x, const std::string& name) const;
  Tensor linear_gelu(const Tensor& x, const std::string& name) const;
  Tensor norm(const Tensor& x, const std::string& name) const;
  Tensor dropout(const Tensor& x, const std::string& setting) const;
  Tensor gate(const Batch& batch, const Tensor& items, const Tensor& waits,
              const Tensor& views) const;
  Tensor attention(const Batch& batch, const Tensor& qkv, const Tensor& biases) const;

  const Setup& setup_;
  const Arrays& weights_;
  Mode mode_;
  at::ScalarType type_;  // of the products and the states
};

}  // namespace peer
