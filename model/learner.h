#pragma once

#include "engine/optimizer.h"
#include "model/model.h"
#include "model/sampling.h"

namespace hyperclr {

// A network in training on one device. It sees no event but those that it is given.
class Learner {
 public:
  // Starts from `weights`, or if there are none, from the seed.
  Learner(Device& device, const Settings& settings, const Histories& events, int32_t items,
          const std::vector<float>& weights = {});

  // Shuffles the windows for a pass, and returns how many steps it has in all: none, if the model
  // learns nothing. The next step is the one after `steps_done`.
  int32_t start_epoch(int32_t epoch = 1, int32_t steps_done = 0);
  void step();
  // The sum of the steps' losses since the last call, over all ranks. It waits for the device.
  float take_loss();

  OptimizerState save() const;
  void restore(const OptimizerState& saved);

  // The averaged weights, with the tables that they give.
  Model snapshot();

  const Program& step_program() const { return step_; }
  const Program& table_program() const { return tabulate_; }
  // Empty unless the steps are sampled.
  const std::optional<Sampling>& sampling() const { return sampling_; }

 private:
  Learner(Device& device, const Settings& settings, const Histories& events, Graphs graphs,
          const std::vector<float>& weights);

  const SampledNetwork& sampled_network() const;
  void record_step();
  void record_tables();

  Settings settings_;
  int32_t users_;
  std::vector<int32_t> user_rows_;
  std::unique_ptr<Network> network_;
  std::vector<Window> windows_;
  DeviceGraphs graphs_;
  std::shared_ptr<const Sparse> prior_;
  std::shared_ptr<const Sparse> transitions_;
  DeviceLog log_;
  Optimizer optimizer_;
  Buffer<Step> fixed_views_;
  Arena activations_;
  std::optional<Sampling> sampling_;
  Program step_;
  Program tabulate_;
  Network::Tables tables_;  // their tape has gone, so only their places count
};

}  // namespace hyperclr
