#pragma once

#include <stdexcept>

#include "engine/buffer.h"
#include "engine/tape.h"

namespace hyperclr {

// All that one step hands on to the next, in host memory. Random draws follow from `steps`.
struct OptimizerState {
  int64_t steps = 0;
  HostArray<float> weights;
  HostArray<float> means;
  HostArray<float> variances;
  HostArray<float> averages;
  // Only with sampled steps:
  HostArray<int64_t> row_steps;
  HostArray<float> stale_tables;
};

// The first parameter, which Adam may treat apart from the others.
struct ItemTable {
  Parameter parameter;
  float pace = 1;  // multiplies its learning rate
  // Whether it has no dense gradient, so that a step updates only the rows that it names.
  bool row_wise = false;
};

// A network's weights on a device, with all that Adam keeps about them.
class Optimizer {
 public:
  // The number of weights is a multiple of Parameters::kAlignment.
  Optimizer(Device& device, std::span<const float> weights, const Step& first_step,
            const ItemTable& items = {});

  Tape::State state() const {
    return {step_.data(), weights_.data(), gradients_.data(), weights_.size() - gradients_.size()};
  }
  // The running average of the weights, which is what gets scored and saved. The row-wise table's
  // is whole only after a catch-up.
  const Buffer<float>& averages() const { return averages_; }

  // Ends a step: counts it, updates the weights and their average, and clears the gradients.
  void record_update(Tape& tape, float average_decay, const NamedRows& named = {}) const;
  // The same for weights that this process learns by itself.
  void record_own_update(Tape& tape, float average_decay, const NamedRows& named = {}) const;
  // Brings the rows that recent steps have not touched up to date, and applies any gradient
  // for all rows that the steps have left out.
  void record_catch_up(Tape& tape, float average_decay, In late_gradients = {}) const;

  // The sum of the losses since the last call.
  float take_loss();

  // The next step spoils it, but not a copy of it.
  OptimizerState save() const;
  // Throws if `saved` is of a network of another size.
  void restore(const OptimizerState& saved);

 private:
  Parameter dense_part() const;
  AdamState updated(Tape& tape, const Parameter& part) const;
  SleepingRows sleeping_rows(Tape& tape, float average_decay) const;

  ItemTable items_;
  Parameter row_wise_;
  Buffer<Step> step_;
  Buffer<float> weights_;
  Buffer<float> gradients_;
  Buffer<float> means_;
  Buffer<float> variances_;
  Buffer<float> averages_;
  Buffer<int64_t> row_steps_;
};

// Fills a buffer from a checkpoint. Throws if that is of a network of another size.
template <class T>
void restore_into(Buffer<T>& buffer, const HostArray<T>& saved) {
  if (saved.size() != buffer.size()) {
    throw std::runtime_error("the saved weights do not fit this network; train again");
  }
  buffer.write(saved);
}

}  // namespace hyperclr
