#pragma once

#include "engine/optimizer.h"
#include "model/data/strata.h"
#include "model/rank/model.h"
#include "model/train/sampling.h"

namespace hyperclr {

// A network in training on one device. It sees no event but those that it is given, which
// must outlive it.
class Learner {
 public:
  // Starts from `weights`, or if there are none, from the seed.
  Learner(Device& device, const Settings& settings, const Histories& events, int32_t items,
          std::span<const float> weights = {});

  Learner(Device&, const Settings&, Histories&&, int32_t, std::span<const float> = {}) = delete;
  // With the graphs that build_graphs() gives for the events.
  Learner(Device& device, const Settings& settings, const Histories& events, Graphs graphs,
          std::span<const float> weights);

  // Shuffles the windows for a pass, and returns how many steps it has in all: none, if the model
  // learns nothing. The next step is the one after `steps_done`.
  int32_t start_epoch(int32_t epoch = 1, int32_t steps_done = 0);
  int64_t events_an_epoch() const;
  void step();
  // The sum of the steps' losses since the last call, over all ranks. It waits for the device.
  float take_loss();

  OptimizerState save() const;
  void restore(const OptimizerState& saved);

  // The averaged weights, with the tables that they give.
  Model snapshot();
  // The same for other weights. It follows a snapshot(), or no step, and ends the training.
  Model snapshot_of(const std::vector<float>& weights);

  const Program& step_program() const { return step_; }
  // These two are recorded at first use, so that steps alone take none of their memory.
  const Program& table_program();
  const Network::Tables& tables();
  const Arena& activations() const { return activations_; }
  // Empty unless the steps read stale tables.
  const std::optional<Sampling>& sampling() const { return sampling_; }

 private:
  void record_step();

  Settings settings_;
  int32_t users_;
  std::vector<int32_t> user_rows_;
  std::unique_ptr<Network> network_;
  const SampledNetwork* sampled_;  // the network, if its steps read stale tables
  std::vector<Window> windows_;
  std::shared_ptr<const Sparse> prior_;
  std::shared_ptr<const Sparse> transitions_;
  DeviceGraphs graphs_;
  DeviceLog log_;
  DeviceStrata negatives_;
  Optimizer optimizer_;
  Buffer<Step> fixed_views_;
  Arena activations_;
  std::optional<Sampling> sampling_;
  Program step_;
  Program tabulate_;
  Network::Tables tables_;  // their tape has gone, so only their places count
};

}  // namespace hyperclr
