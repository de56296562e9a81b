#pragma once

#include "engine/buffer.h"
#include "engine/tape.h"

namespace hyperclr {

// All that one step hands on to the next, in host memory. Random draws follow from `steps`.
struct OptimizerState {
  int64_t steps = 0;
  std::vector<float> weights;
  std::vector<float> means;
  std::vector<float> variances;
  std::vector<float> averages;
};

// A network's weights on a device, with all that Adam keeps about them.
class Optimizer {
 public:
  // The number of weights is a multiple of Parameters::kAlignment.
  Optimizer(Device& device, const std::vector<float>& weights, const Step& first_step);

  Tape::State state() const { return {step_.data(), weights_.data(), gradients_.data()}; }
  // The running average of the weights, which is what gets scored and saved.
  const Buffer<float>& averages() const { return averages_; }

  void record_update(Tape& tape, float average_decay) const;

  // The sum of the losses since the last call.
  float take_loss();

  OptimizerState save() const;
  // Throws if `saved` is of a network of another size.
  void restore(const OptimizerState& saved);

 private:
  Buffer<Step> step_;
  Buffer<float> weights_;
  Buffer<float> gradients_;
  Buffer<float> means_;
  Buffer<float> variances_;
  Buffer<float> averages_;
};

}  // namespace hyperclr
