#include "bench/peers/libtorch/sampled_loss.h"

#include <numbers>

#include "bench/peers/libtorch/backward.h"

namespace peer {
namespace {

Pattern target_pattern(const Batch& batch, int64_t negatives, Form form) {
  const Tensor& rows = batch["target_rows"];
  return {at::arange(rows.size(0), rows.options()).repeat_interleave(rows.size(1)), rows.view(-1),
          rows.size(0), negatives + batch["listed"].size(0), form};
}

}  // namespace

Strata::Strata(const Arrays& graphs)
    : items_(graphs.at("strata.items").to(at::kLong)),
      starts_(graphs.at("strata.starts").slice(0, 0, -1)),
      sizes_(graphs.at("strata.starts").diff().to(at::kFloat)),
      log_sizes_(sizes_.log()) {}

Tensor Strata::draw(const Batch& batch) const {
  const Tensor numbers = uniform(batch.arrays, "negative_draws", sizes_.sizes(), sizes_.device());
  return items_.index_select(0, (numbers * sizes_).to(at::kInt).add_(starts_));
}

SampledLoss::SampledLoss(const Setup& setup, const Batch& batch, const Strata& strata)
    : batch_(batch),
      type_(setup.product_type),
      base_two_(type_ == at::kBFloat16),
      unit_(base_two_ ? std::numbers::log2e : 1),
      offsets_((strata.log_sizes() * unit_).to(type_)),
      targets_(target_pattern(batch, offsets_.size(0), setup.form)) {}

// Logits are scaled cosines, so their exponentials cannot overflow and no maximum is needed. The
// softmax's division is applied to the small side of each product.
Tensor SampledLoss::negative_totals(const Tensor& queries, const Tensor& candidates,
                                    const Tensor& negatives) const {
  constexpr double kHidden = -50;  // whose exponential is lost in every sum
  const Tensor q = queries.detach();
  const Tensor c = candidates.detach().slice(0, 0, negatives.size(0)).to(type_);
  const Tensor terms = at::addmm(offsets_, (q * unit_).to(type_), c.t());
  const Tensor drawn = negatives.index_select(0, batch_["hidden_strata"]) == batch_["hidden_items"];
  terms.view(-1).index_add_(0, batch_["hidden_places"], drawn.to(type_), kHidden * unit_);
  base_two_ ? terms.exp2_() : terms.exp_();
  return with_backward(terms.sum(1).to(at::kFloat), {queries, candidates}, [=](const Tensor& dy) {
    const Tensor shares = dy.unsqueeze(1);
    const Tensor dcandidates = at::zeros_like(candidates);
    dcandidates.slice(0, 0, c.size(0)).copy_(terms.t().mm((q * shares).to(c.scalar_type())));
    return Tensors{terms.mm(c).to(at::kFloat).mul_(shares), dcandidates};
  });
}

Tensor SampledLoss::operator()(const Tensor& queries, const Tensor& candidates,
                               const Tensor& negatives) const {
  const Tensor logits = targets_.dots(queries, candidates).view_as(batch_["target_rows"]);
  const Tensor totals = negative_totals(queries, candidates, negatives) +
                        (logits.exp() * batch_["target_counts"]).sum(1);
  return (totals.log() - (logits * batch_["target_weights"]).sum(1)).mean();
}

}  // namespace peer
