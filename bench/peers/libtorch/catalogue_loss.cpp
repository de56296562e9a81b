#include "bench/peers/libtorch/catalogue_loss.h"

#include <ATen/Parallel.h>

#include <numbers>

#include "bench/peers/libtorch/backward.h"

namespace peer {

CatalogueLoss::CatalogueLoss(const Setup& setup, const Batch& batch)
    : type_(setup.product_type),
      targets_(batch["targets"].view(-1)),
      target_weights_(batch["target_weights"].unsqueeze(2)) {
  const int64_t tokens = target_weights_.size(0);
  const int64_t items = setup.integer("items");
  // A CPU thread's share of a tile is 1 MiB, about its own cache.
  tile_tokens_ = setup.form == Form::gpu ? tokens : 128;
  tile_items_ = setup.form == Form::gpu ? items : 2048 * at::get_num_threads();
  for (int64_t first_token = 0; first_token < tokens; first_token += tile_tokens_) {
    const int64_t width = std::min(tile_tokens_, tokens - first_token);
    const Tensor columns = batch["hidden_tokens"] - first_token;
    const Tensor inside = (columns >= 0) & (columns < width);
    const Tensor places = (batch["hidden_items"] * width + columns).masked_select(inside);
    for (int64_t first_item = 0; first_item < items; first_item += tile_items_) {
      const Tensor local = places - first_item * width;
      hidden_places_.push_back(local.masked_select((local >= 0) & (local < tile_items_ * width)));
    }
  }
}

// Logits are scaled cosines, so their exponentials cannot overflow and no maximum is needed. The
// softmax's division is applied to the small side of each product.
Tensor CatalogueLoss::operator()(const Tensor& queries, const Tensor& candidates) const {
  const Tensor q = queries.detach();
  const Tensor c = candidates.detach();
  const int64_t tokens = q.size(0);
  const int64_t dim = q.size(1);
  const bool base_two = type_ == at::kBFloat16;  // torch's exp2 is the quicker in this type
  const Tensor narrow_c = c.to(type_);
  const Tensors blocks = narrow_c.split(tile_items_);
  const Tensor scaled_q = (base_two ? q * std::numbers::log2e : q).to(type_);

  const Tensor totals = at::zeros({tokens}, q.options());
  const Tensor mean_items = at::empty_like(q);  // Σ_i softmax_i c_i
  const Tensor narrow_dc = at::zeros_like(narrow_c);
  const Tensors dc_blocks = narrow_dc.split(tile_items_);
  auto hidden = hidden_places_.begin();
  for (int64_t first = 0; first < tokens; first += tile_tokens_) {
    const auto part = [&](const Tensor& x) { return x.slice(0, first, first + tile_tokens_); };
    const Tensor columns = part(scaled_q).t().contiguous();
    const Tensor total = part(totals);
    const Tensor sums = at::zeros_like(columns);
    Tensors tiles;
    for (const Tensor& block : blocks) {
      const Tensor& tile = tiles.emplace_back(block.mm(columns));
      (base_two ? tile.exp2_() : tile.exp_()).view(-1).index_fill_(0, *hidden++, 0);
      total.add_(tile.sum(0));
      sums.addmm_(block.t(), tile);
    }
    part(mean_items).copy_((sums / total).t());
    const Tensor shares = (part(q) / (total * tokens).unsqueeze(1)).to(type_);
    for (size_t b = 0; b < tiles.size(); ++b) dc_blocks[b].addmm_(tiles[b], shares);
  }

  const Tensor goals =
      (c.index_select(0, targets_).view({tokens, -1, dim}) * target_weights_).sum(1);
  const Tensor loss = (totals.log() - (q * goals).sum(1)).mean();
  const Tensor dq = mean_items.sub_(goals).div_(tokens);
  const Tensor dc = narrow_dc.to(at::kFloat);
  dc.index_add_(0, targets_, ((q / -tokens).unsqueeze(1) * target_weights_).view({-1, dim}));
  return with_backward(loss, {queries, candidates}, [=](const Tensor&) { return Tensors{dq, dc}; });
}

}  // namespace peer
