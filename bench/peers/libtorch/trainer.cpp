#include "bench/peers/libtorch/trainer.h"

#include <torch/csrc/autograd/autograd.h>

#include <cmath>

namespace peer {
namespace {

Tensor fixed_edges(const Setup& setup) {
  return std::filesystem::exists(setup.folder / "draws") ? setup.read("draws")["edges"] : Tensor();
}

}  // namespace

Trainer::Trainer(const Setup& setup, const Arrays& graphs)
    : setup_(setup),
      weights_(setup.read("weights")),
      hypergraph_(graphs, setup.form),
      item_graph_(graphs, setup, fixed_edges(setup)),
      batches_(read_batches(setup, "training")),
      adam_steps_(at::zeros({}, setup.device)) {
  for (const Batch& batch : batches_) losses_.emplace_back(setup, batch);
  for (auto& [name, weight] : weights_) {
    means_.push_back(at::zeros_like(weight));
    variances_.push_back(at::zeros_like(weight));
    averages_.push_back(weight.clone());
    weight = weight.detach().requires_grad_();
    parameters_.push_back(weight);
  }
}

Tensor Trainer::contrast(const Batch& batch, const Tensor& views) const {
  const int64_t windows = batch["users"].size(0);
  const Tensor sums =
      at::zeros({windows, views.size(1)}, views.options()).index_add_(0, batch["window_of"], views);
  const Tensors halves = sums.chunk(2, 1);
  const Tensor anchors = normalize(halves[0], 1 / setup_.number("contrast.temperature"));
  return at::cross_entropy_loss(anchors.mm(normalize(halves[1]).t()),
                                at::arange(windows, batch["users"].options()));
}

Tensor Trainer::loss(size_t batch_number, const AroundLoss& around_loss) const {
  const Batch& batch = batches_[batch_number];
  const Tensor views = item_graph_.views(batch["items"], weights_);
  const Tensor table = hypergraph_.convolve(weights_.at("items"), batch["users"]);
  const Encoder encode(setup_, weights_, Encoder::Mode::training);
  const Tensor queries = encode(batch, look_up(table, batch["items"], setup_.form), views);
  const Tensor candidates = normalize(table);
  Tensor next_item;
  around_loss([&] { next_item = losses_[batch_number](queries, candidates); });
  return next_item.add(contrast(batch, views), setup_.number("contrast.weight"));
}

void Trainer::step(const AroundLoss& around_loss) {
  Tensors gradients =
      torch::autograd::grad({loss(steps_++ % batches_.size(), around_loss)}, parameters_);
  for (Tensor& gradient : gradients) gradient = gradient.contiguous();

  const at::NoGradGuard no_grad;
  at::_fused_adam_(parameters_, gradients, means_, variances_, {},
                   Tensors(parameters_.size(), adam_steps_.add_(1)), setup_.number("lr"), 0.9,
                   0.999,
                   /*weight_decay=*/0, 1e-8, /*amsgrad=*/false, /*maximize=*/false);
  const double decay = setup_.number("ema");
  at::_foreach_lerp_(averages_, parameters_, (1 - decay) / (1 - std::pow(decay, steps_)));
}

Arrays Trainer::gradients() {
  Arrays answers{{"loss", loss(0, [](const auto& work) { work(); })}};
  answers["loss"].backward();
  for (const auto& [name, weight] : weights_) answers[name] = weight.grad();
  return answers;
}

}  // namespace peer
