#pragma once

#include "bench/peers/libtorch/graph_layers.h"
#include "bench/peers/libtorch/optimizer.h"
#include "bench/peers/libtorch/sampled_loss.h"

namespace peer {

class Trainer {
 public:
  explicit Trainer(const Setup& setup) : Trainer(setup, setup.read("graphs")) {}

  // Renews the stale tables, takes a period's steps, and passes the collected gradient back.
  // Returns the sum of the losses.
  Tensor run_period();
  // That sum and Adam's state, by name.
  Arrays first_period();

 private:
  Trainer(const Setup& setup, const Arrays& graphs);

  Tensor contrast(const Batch& batch, const Tensor& views) const;
  Tensor step();

  const Setup& setup_;
  Arrays weights_;  // but for the items'
  SleepingRows items_;
  Tensors parameters_;
  AdamState dense_;
  Hypergraph hypergraph_;
  ItemGraph item_graph_;
  Strata strata_;
  std::vector<Batch> batches_;
  std::vector<SampledLoss> losses_;
  Tensor convolutions_;
  Tensor collected_;  // their gradient
  int64_t steps_ = 0;
  Tensor steps_on_device_;
};

}  // namespace peer
