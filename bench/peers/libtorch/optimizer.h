// Adam with a running average of the weights, as in kernels/adam.
#pragma once

#include "bench/peers/libtorch/setup.h"

namespace peer {

// Some tensors, or some rows of one, with what Adam keeps about each.
struct AdamState {
  explicit AdamState(const Tensors& start);
  AdamState() = default;

  // Takes step number t, which `step` holds on the device.
  void update(const Tensors& gradients, int64_t t, const Tensor& step, double lr,
              double decay) const;
  // The state that `part` gives for each tensor.
  AdamState map(const std::function<Tensor(const Tensor&)>& part) const;

  Tensors weights;
  Tensors means;
  Tensors variances;
  Tensors averages;
};

// A table of which a step touches few rows. A row makes up for its idle steps when next touched.
class SleepingRows {
 public:
  SleepingRows(const Setup& setup, const Tensor& table);

  const AdamState& state() const { return state_; }

  // Row i of the gradients is for `items[i]`, which may repeat. They are overwritten.
  void update(const Tensor& items, const Tensor& gradients, int64_t t, const Tensor& step);
  // Brings every row up to step t, and applies the gradients that the steps have left out.
  void catch_up(const Tensor& late_gradients, int64_t t);

 private:
  std::pair<Tensor, Tensor> merge(const Tensor& items, const Tensor& gradients) const;
  void wake(const AdamState& rows, const Tensor& last_steps, int64_t until, int64_t t) const;
  void move(const Tensor& weights, const Tensor& means, const Tensor& variances,
            const Tensor& moves, int64_t t) const;

  Form form_;
  double lr_;
  double decay_;
  AdamState state_;
  Tensor last_steps_;
  Tensor places_;   // of each item, in the latest list
  Tensor by_idle_;  // β₁ⁿ, β₂ⁿ, ρ + ... + ρⁿ and 1 - decayⁿ, with a column for each n
};

}  // namespace peer
