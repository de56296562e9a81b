// What a sampled step reads in place of the whole graphs, and when that is renewed.
#pragma once

#include "engine/ops/sampled.h"
#include "engine/optimizer.h"
#include "model/networks/network.h"

namespace hyperclr {

// An epoch is cut into `sampled.refreshes` periods. Each starts by computing the
// tables for the whole catalogue, without the hyperedges of the users that the period trains on.
// It ends by passing the gradient that its steps collected for them back to the embeddings.
class StaleTables {
 public:
  // The programs that it records keep their working memory in `arena`.
  StaleTables(Device& device, const Settings& settings, ItemLayers layers,
              const DeviceGraphs& graphs, size_t windows, const Optimizer& optimizer, Arena& arena);

  // Each has the shape of the embeddings.
  std::vector<Out> view_layers() const;
  Out convolutions() const { return table(view_layers_); }
  Out collected_gradient() const { return table(view_layers_ + 1); }

  void start_pass(std::span<const Window> windows, Packed packed, int32_t steps_done);
  // Runs the pass's next step, and what comes before and after it.
  void run(Program& step);
  // The next pass needs nothing of the tables then, but that the collected gradient is zero.
  bool pass_is_over() const { return steps_done_ == packed_.batch_count(); }

  // Those tables, in that order. Without a hypergraph, the last two are missing.
  Buffer<float>& tables() { return tables_; }
  const Buffer<float>& tables() const { return tables_; }

  const Program& opening() const { return opening_; }
  const Program& closing() const { return closing_; }

 private:
  Out table(int32_t number) const;
  void hide_users_of_period();

  int32_t refreshes_;
  Parameter embeddings_;
  int32_t view_layers_;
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
