#pragma once

#include "bench/peers/libtorch/catalogue_loss.h"
#include "bench/peers/libtorch/graph_layers.h"

namespace peer {

class Trainer {
 public:
  // Runs the catalogue loss, which lets the caller time it.
  using AroundLoss = std::function<void(const std::function<void()>&)>;

  explicit Trainer(const Setup& setup) : Trainer(setup, setup.read("graphs")) {}

  void step(const AroundLoss& around_loss = [](const auto& work) { work(); });
  // The first batch's loss and gradients, by name.
  Arrays gradients();

 private:
  Trainer(const Setup& setup, const Arrays& graphs);

  Tensor loss(size_t batch_number, const AroundLoss& around_loss) const;
  Tensor contrast(const Batch& batch, const Tensor& views) const;

  const Setup& setup_;
  Arrays weights_;
  Hypergraph hypergraph_;
  ItemGraph item_graph_;
  std::vector<Batch> batches_;
  std::vector<CatalogueLoss> losses_;
  size_t steps_ = 0;
  Tensor adam_steps_;
  Tensors parameters_;
  Tensors means_;
  Tensors variances_;
  Tensors averages_;
};

}  // namespace peer
