#include "bench/peers/libtorch/graph_layers.h"

#include "bench/peers/libtorch/backward.h"

namespace peer {
namespace {

// A CPU's product does not read the values, so there they take no memory.
Tensor incidence(const Arrays& graphs, const std::string& name, const std::string& transpose,
                 Form form) {
  const Tensor& offsets = graphs.at(name + ".offsets");
  const Tensor& columns = graphs.at(name + ".columns");
  const Tensor ones = at::ones({1}, columns.device()).expand_as(columns);
  return at::_sparse_csr_tensor_unsafe(
      offsets, columns, form == Form::gpu ? ones.contiguous() : ones,
      {offsets.size(0) - 1, graphs.at(transpose + ".offsets").size(0) - 1},
      ones.options().layout(at::kSparseCsr));
}

// Σ_s weights[s] x[s]. In bf16, sum() is slow along any axis but the last.
Tensor sum_slots(const Tensor& weights, const Tensor& x) {
  const Tensor sum = x[0] * weights[0];
  for (int64_t slot = 1; slot < x.size(0); ++slot) sum.addcmul_(x[slot], weights[slot]);
  return sum;
}

// The neighbours are by slot, token and view. `own` has both views, or one that they share.
Tensor attend(const Tensor& own, const Tensor& neighbours, const Tensor& log_weights) {
  const at::ScalarType type = own.scalar_type();
  const Tensor values = neighbours.detach();
  const Tensor query = own.detach().tanh();
  const Tensor keys = values.tanh();
  const Tensor alpha = ((keys * query).sum(3) + log_weights).softmax(0).unsqueeze(3);
  const Tensor shares = alpha.to(type);
  return with_backward(sum_slots(shares, values), {own, neighbours}, [=](const Tensor& dy) {
    Tensor terms = values * dy;
    const Tensor dalpha = terms.sum(3, /*keepdim=*/true).to(at::kFloat);
    const Tensor dscores = at::_softmax_backward_data(dalpha, alpha, 0, at::kFloat).to(type);
    Tensor dquery = sum_slots(dscores, keys);
    if (query.size(1) == 1) dquery = dquery.slice(1, 0, 1) + dquery.slice(1, 1);
    at::tanh_backward_out(terms, at::mul_out(terms, query, dscores), keys);
    return Tensors{at::tanh_backward(dquery, query), terms.addcmul_(dy, shares)};
  });
}

}  // namespace

Hypergraph::Hypergraph(const Arrays& graphs, Form form)
    : form_(form),
      items_of_user_(incidence(graphs, "items_of_user", "users_of_item", form)),
      users_of_item_(incidence(graphs, "users_of_item", "items_of_user", form)),
      hidden_users_(graphs.at("hidden_users").to(at::kLong)) {}

Tensor Hypergraph::product(const Tensor& matrix, const Tensor& x) const {
  return form_ == Form::gpu ? matrix.mm(x)
                            : sum_rows(matrix.crow_indices(), matrix.col_indices(), x);
}

void Hypergraph::hide_users() {
  const Tensor sizes = items_of_user_.crow_indices().diff().clamp_min_(1);
  edge_scales_ = sizes.reciprocal().index_fill_(0, hidden_users_, 0).unsqueeze(1);
  item_scales_ = product(users_of_item_, edge_scales_.sign()).clamp_min_(1).reciprocal_();
}

// H B⁻¹ Hᵀ x
Tensor Hypergraph::spread(const Tensor& x) const {
  return product(users_of_item_, product(items_of_user_, x).mul_(edge_scales_));
}

Tensor Hypergraph::rounds(const Tensor& x) const {
  Tensor sums = spread(x);
  return spread(at::addcmul_out(sums, x, sums, item_scales_)).mul_(item_scales_);
}

Tensor Hypergraph::transposed_rounds(const Tensor& x) const {
  x.addcmul_(spread(x.mul_(item_scales_)), item_scales_);
  return spread(x);
}

ItemGraph::ItemGraph(const Arrays& graphs, const Setup& setup) : setup_(setup) {
  if (graphs.contains("neighbour_draws")) fixed_draws_.insert(*graphs.find("neighbour_draws"));
  const Tensor& offsets = graphs.at("ifdg.offsets");
  const Tensor& columns = graphs.at("ifdg.columns");
  const Tensor degrees = offsets.diff();
  const Tensor items = at::arange(degrees.size(0), columns.options());
  neighbours_ = at::cat({columns, items});
  log_weights_ = at::constant_pad_nd(graphs.at("ifdg.values"), {0, items.size(0)});
  first_edges_ =
      at::where(degrees > 0, offsets.slice(0, 0, -1), items + columns.size(0)).unsqueeze(1);
  degrees_ = degrees.to(at::kFloat).unsqueeze(1);
}

ItemGraph::Edges ItemGraph::follow(const Tensor& edges) const {
  return {neighbours_.index_select(0, edges.view(-1)).to(at::kLong),
          log_weights_.index_select(0, edges.view(-1)).view_as(edges)};
}

void ItemGraph::refresh(const Tensor& embeddings, const Tensor& weight) {
  stale_.reset();
  const int64_t count = degrees_.size(0);
  const int64_t fanout = setup_.integer("gat.fanout");
  const Tensor numbers = uniform(fixed_draws_, "neighbour_draws", {count, fanout}, setup_.device);
  const auto [items, log_weights] = follow((numbers * degrees_).to(at::kInt).add_(first_edges_));
  const Pattern edges(at::arange(count, items.options()).repeat_interleave(fanout), items, count,
                      count, setup_.form);
  const Tensor values = embeddings.mm(weight);
  Tensor keys = values.tanh();
  const Tensor scores = edges.dots(keys, keys).view_as(log_weights).add_(log_weights);
  keys.reset();
  stale_ = edges.times(scores.softmax(1).view(-1), values).to(setup_.product_type);
}

ItemGraph::Edges ItemGraph::draw_hop(const Batch& batch) const {
  const Tensor& items = batch["items"];
  const int64_t fanout = setup_.integer("sampled.fanout");
  const Tensor numbers =
      uniform(batch.arrays, "neighbour_draws", {items.size(0), 2 * fanout}, setup_.device);
  const Tensor edges = (numbers * degrees_.index_select(0, items))
                           .to(at::kInt)
                           .add_(first_edges_.index_select(0, items));
  return follow(edges.view({-1, 2, fanout}).permute({2, 0, 1}).contiguous());
}

Tensor ItemGraph::views(const Tensor& own, const Tensor& neighbours, const Edges& hop,
                        const Arrays& weights) const {
  const int64_t tokens = own.size(0);
  const int64_t dim = own.size(1);
  const auto layer = [&](const std::string& name, const Tensor& rows, const Tensor& sources) {
    const Tensor weight = weights.at(name).to(setup_.product_type);
    return attend(rows.view({-1, dim}).mm(weight).view({tokens, -1, dim}),
                  sources.mm(weight).view({-1, tokens, 2, dim}), hop.log_weights);
  };
  const Tensor first = layer("gat0.weight", own, neighbours);
  const Tensor second = layer("gat1.weight", first, stale_.index_select(0, hop.items));
  return first.lerp(second, 0.5).view({tokens, -1});
}

}  // namespace peer
