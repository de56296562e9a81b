#include "bench/peers/libtorch/trainer.h"

#include <torch/csrc/autograd/autograd.h>

namespace peer {

Trainer::Trainer(const Setup& setup, const Arrays& graphs)
    : setup_(setup),
      weights_(setup.read("weights")),
      items_(setup, weights_.extract("items").mapped()),
      hypergraph_(graphs, setup.form),
      item_graph_(graphs, setup),
      strata_(graphs),
      batches_(read_batches(setup, "training")),
      steps_on_device_(at::zeros({}, setup.device)) {
  for (const Batch& batch : batches_) losses_.emplace_back(setup, batch, strata_);
  for (auto& [name, weight] : weights_) {
    weight = weight.detach().requires_grad_();
    parameters_.push_back(weight);
  }
  dense_ = AdamState(parameters_);
}

Tensor Trainer::contrast(const Batch& batch, const Tensor& views) const {
  const int64_t windows = batch["last_tokens"].size(0);
  const Tensor sums = at::zeros({windows, views.size(1)}, setup_.device)
                          .index_add_(0, batch["window_of"], views.to(at::kFloat));
  const Tensors halves = sums.chunk(2, 1);
  const Tensor anchors = normalize(halves[0], 1 / setup_.number("contrast.temperature"));
  return at::cross_entropy_loss(anchors.mm(normalize(halves[1]).t()),
                                at::arange(windows, batch["window_of"].options()));
}

Tensor Trainer::step() {
  const size_t number = steps_++ % batches_.size();
  const Batch& batch = batches_[number];
  const Tensor negatives = strata_.draw(batch);
  const Tensor candidates = at::cat({negatives, batch["listed"]});
  const ItemGraph::Edges hop = item_graph_.draw_hop(batch);

  // Autograd sees only these rows of the embeddings.
  const Tensor items = at::cat({candidates, batch["items"], hop.items});
  const Tensor embeddings = items_.state().weights[0].index_select(0, items);
  const Tensors parts =
      embeddings.split_with_sizes({candidates.size(0), batch["items"].size(0), hop.items.size(0)});
  const Tensor table = convolutions_.index_select(0, candidates).add_(parts[0]).requires_grad_();
  const Tensor own = parts[1].to(setup_.product_type).detach().requires_grad_();
  const Tensor neighbours = parts[2].to(setup_.product_type).detach().requires_grad_();

  const Tensor views = item_graph_.views(own, neighbours, hop, weights_);
  const Encoder encode(setup_, weights_, Encoder::Mode::training);
  const Tensor queries = encode(batch, table.index_select(0, batch["input_rows"]), views);
  const Tensor loss = losses_[number](queries, normalize(table), negatives)
                          .add(contrast(batch, views), setup_.number("contrast.weight"));
  Tensors leaves = parameters_;
  leaves.insert(leaves.end(), {table, own, neighbours});
  Tensors gradients = torch::autograd::grad({loss}, leaves);

  const at::NoGradGuard no_grad;
  for (size_t i = 0; i < parts.size(); ++i) parts[i].copy_(gradients[parameters_.size() + i]);
  collected_.index_add_(0, candidates, parts[0]);
  items_.update(items, embeddings, steps_, steps_on_device_.add_(1));
  gradients.resize(parameters_.size());
  for (Tensor& gradient : gradients) gradient = gradient.contiguous();
  dense_.update(gradients, steps_, steps_on_device_, setup_.number("lr"), setup_.number("ema"));
  return loss.detach();
}

Tensor Trainer::run_period() {
  const Tensor& embeddings = items_.state().weights[0];
  {
    const at::NoGradGuard no_grad;
    item_graph_.refresh(embeddings, weights_.at("gat0.weight"));
    hypergraph_.hide_users();
    convolutions_ = hypergraph_.rounds(embeddings);
    collected_ = at::zeros_like(embeddings);
  }
  const Tensor loss = at::zeros({}, setup_.device);
  for (int64_t left = setup_.integer("period"); left > 0; --left) loss.add_(step());
  convolutions_.reset();
  items_.catch_up(hypergraph_.transposed_rounds(std::exchange(collected_, {})), steps_);
  return loss;
}

Arrays Trainer::first_period() {
  Arrays answers{{"loss", run_period()}};
  const auto add = [&](const std::string& name, const AdamState& state, size_t i) {
    answers["weights/" + name] = state.weights[i];
    answers["means/" + name] = state.means[i];
    answers["variances/" + name] = state.variances[i];
    answers["averages/" + name] = state.averages[i];
  };
  add("items", items_.state(), 0);
  for (size_t i = 0; const auto& [name, weight] : weights_) add(name, dense_, i++);
  return answers;
}

}  // namespace peer
