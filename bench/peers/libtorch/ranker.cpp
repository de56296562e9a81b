#include "bench/peers/libtorch/ranker.h"

#include <cmath>

namespace peer {

Ranker::Ranker(const Setup& setup)
    : setup_(setup),
      weights_(setup.read("weights")),
      tables_(setup.read("tables")),
      candidates_(tables_["candidates"].t().to(setup.product_type).contiguous()),
      batches_(read_batches(setup, "ranking")) {}

// The logits have the order of their softmax, so that is left out.
Tensor Ranker::ranks(const Batch& batch) const {
  const Encoder encode(setup_, weights_, Encoder::Mode::ranking);
  const Tensor queries = encode(batch, tables_.at("items").index_select(0, batch["items"]),
                                tables_.at("views").index_select(0, batch["items"]));
  const Tensor scores = queries.to(setup_.product_type).mm(candidates_).to(at::kFloat);
  scores.view(-1).index_fill_(0, batch["seen_places"], -INFINITY);
  const Tensor targets = scores.gather(1, batch["targets"]);
  return scores.ge_(targets).sum(1).mul_(targets.view(-1).isfinite());
}

Tensor Ranker::ranks() const {
  Tensors parts;
  for (const Batch& batch : batches_) parts.push_back(ranks(batch));
  return at::cat(parts).cpu();
}

}  // namespace peer
