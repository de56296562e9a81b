// The stale tables of a SampledNetwork, and when they are renewed.
#pragma once

#include "engine/optimizer.h"
#include "model/networks/network.h"

namespace hyperclr {

// An epoch is cut into `sampled.refreshes` periods. Each starts by computing the network's stale
// tables for the whole catalogue, without the hyperedges of the users that the period trains on.
// It ends by passing the gradient that its steps collected for them back to the embeddings.
class Sampling {
 public:
  // The programs that it records keep their working memory in `arena`.
  Sampling(Device& device, const Settings& settings, const SampledNetwork& network,
           const DeviceGraphs& graphs, size_t windows, const Optimizer& optimizer, Arena& arena);

  std::vector<Out> stale_tables() const;
  void record_collection(const NamedRows& stale) const;

  void start_pass(std::span<const Window> windows, Packed packed, int32_t steps_done);
  // Runs the pass's next step, and what comes before and after it.
  void run(Program& step);

  // The stale tables, and then the collected gradient.
  Buffer<float>& tables() { return tables_; }
  const Buffer<float>& tables() const { return tables_; }

  const Program& opening() const { return opening_; }
  const Program& closing() const { return closing_; }

 private:
  Out table(int32_t number) const;
  void hide_users_of_period();

  int32_t refreshes_;
  Parameter embeddings_;
  int32_t stale_count_;
  Buffer<float> tables_;
  Buffer<int32_t> hidden_users_;
  Buffer<int32_t> hidden_count_;
  Program opening_;
  Program closing_;
  // Of the pass:
  std::vector<int32_t> users_;  // by window
  Packed packed_;
  int32_t period_ = 1;
  int32_t steps_done_ = 0;
};

}  // namespace hyperclr
