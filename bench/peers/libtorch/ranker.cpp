#include "bench/peers/libtorch/ranker.h"

namespace peer {

Ranker::Ranker(const Setup& setup)
    : setup_(setup),
      weights_(setup.read("weights")),
      tables_(setup.read("tables")),
      candidates_(tables_["candidates"].t().to(setup.product_type).contiguous()),
      batches_(read_batches(setup, "ranking")) {
  const Tensor degrees = tables_["prior.offsets"].diff().unsqueeze(1);
  const Tensor slots = at::arange(degrees.max().item(), degrees.options());
  const Tensor filled = slots < degrees;
  // The padding points at different items, so that its additions do not wait on each other.
  prior_items_ = slots.expand_as(filled).masked_scatter(filled, tables_["prior.columns"]);
  prior_values_ = at::zeros_like(filled, at::kFloat)
                      .masked_scatter_(filled, tables_["prior.values"])
                      .mul_(setup.number("prior.weight"));
}

// Scaling the prior by the softmax's total gives the same order as dividing every score by it.
Tensor Ranker::ranks(const Batch& batch) const {
  const Encoder encode(setup_, weights_, Encoder::Mode::ranking);
  const Tensor queries = encode(batch, tables_.at("items").index_select(0, batch["items"]),
                                tables_.at("views").index_select(0, batch["items"]));
  const Tensor scores = queries.to(setup_.product_type).mm(candidates_).to(at::kFloat).exp_();
  const Tensor flat = scores.view(-1).index_fill_(0, batch["seen_places"], 0);

  const Tensor& items = batch["recent_items"];
  const Tensor& windows = batch["recent_windows"];
  const Tensor weights = scores.sum(1).index_select(0, windows).mul_(batch["recent_weights"]);
  const Tensor row_starts = (windows * scores.size(1)).to(at::kInt).unsqueeze(1);
  flat.index_add_(0, prior_items_.index_select(0, items).add_(row_starts).view(-1),
                  prior_values_.index_select(0, items).mul_(weights.unsqueeze(1)).view(-1));
  flat.index_fill_(0, batch["seen_places"], -1);

  const Tensor targets = scores.gather(1, batch["targets"]);
  return scores.ge_(targets).sum(1).mul_(targets.view(-1) >= 0);
}

Tensor Ranker::ranks() const {
  Tensors parts;
  for (const Batch& batch : batches_) parts.push_back(ranks(batch));
  return at::cat(parts).cpu();
}

}  // namespace peer
