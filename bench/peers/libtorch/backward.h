// A short way to write an autograd function.
#pragma once

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include "bench/peers/libtorch/arrays.h"

namespace peer {

using Backward = std::function<Tensors(const Tensor& dy)>;

// Records that `y`, which was computed outside autograd, depends on `inputs`. `backward` returns a
// gradient for each of them.
inline Tensor with_backward(const Tensor& y, const Tensors& inputs, Backward backward) {
  struct Pass : torch::autograd::Node {
    Backward backward;

    Tensors apply(Tensors&& gradients) override { return backward(gradients[0].contiguous()); }
    void release_variables() override { backward = nullptr; }
  };
  if (!torch::autograd::compute_requires_grad(inputs)) return y;
  const auto pass = std::make_shared<Pass>();
  pass->backward = std::move(backward);
  pass->set_next_edges(torch::autograd::collect_next_edges(inputs));
  Tensor tracked = y.detach();
  torch::autograd::set_history(tracked, pass);
  return tracked;
}

}  // namespace peer
