#pragma once

#include "engine/optimizer.h"
#include "model/data/strata.h"
#include "model/rank/device_model.h"
#include "model/train/stale_tables.h"

namespace hyperclr {

// How a learner is to take its events.
struct Lessons {
  Protocol protocol;
  // If the weights have learned the older events, how many of each user's those are. A pass then
  // has only the windows with newer targets, whose older events keep the rest in mind.
  std::vector<int32_t> learned;
};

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
          std::span<const float> weights, const Lessons& lessons = {});

  // Shuffles the windows for a pass, and returns how many steps it has in all: none, if the model
  // learns nothing. The next step is the one after `steps_done`.
  int32_t start_epoch(int32_t epoch = 1, int32_t steps_done = 0);
  int64_t events_an_epoch() const;
  void step();
  // The sum of the steps' losses since the last call, over all processes. It waits for the device.
  float take_loss();

  // The next step spoils it, but not a copy of it.
  OptimizerState save() const;
  void restore(const OptimizerState& saved);

  // The averaged weights and the tables that they give, where they lie. The next step spoils it,
  // until it is renewed.
  DeviceModel on_device();
  void renew(const DeviceModel& model);
  // The same in host memory.
  Model snapshot();
  // A CPU frees the graphs to make room for it, which ends the learner's use.
  Model last_snapshot();
  std::vector<float> weights() const { return optimizer_.averages().read(); }
  // Keeps the averaged weights in `best`. A GPU holds them itself, until they are fetched.
  void keep(std::vector<float>& best);
  void fetch_kept(std::vector<float>& best) const;
  // Puts them, or else these, in the place of the averaged weights, which ends the training.
  void adopt(std::vector<float>& best);
  // Whether the steps and the tables each give their pages back while the other is at work.
  bool takes_turns() const;

  const Program& step_program() const { return step_; }
  // These two are recorded at first use, so that steps alone take none of their memory.
  const Program& table_program();
  const DeviceNetwork::Tables& tables();
  const Arena& activations() const { return activations_; }
  // Empty if the tables are made among the activations.
  const Arena& table_memory() const { return table_memory_; }
  // Empty unless the steps read stale tables.
  const std::optional<StaleTables>& stale_tables() const { return stale_; }

 private:
  void record_step();
  void tabulate();
  Model download_model() const;

  Model outline_;  // without weights and tables
  std::unique_ptr<Network> network_;
  std::optional<ItemLayers> listed_;  // if its steps list their items
  std::vector<int32_t> gaps_;
  Settings settings_;  // with the pace that suits a pass
  std::vector<Window> windows_;
  DeviceGraphs graphs_;
  DeviceLog log_;
  Mirror<int32_t> device_gaps_;
  DeviceStrata negatives_;
  Optimizer optimizer_;
  Buffer<Step> fixed_views_;
  Arena activations_;
  Arena table_memory_;
  std::optional<StaleTables> stale_;
  Program step_;
  Program tabulate_;
  DeviceNetwork::Tables tables_;
  Buffer<float> kept_;
  Buffer<float> users_;  // their table, with a last row for new users
};

}  // namespace hyperclr
