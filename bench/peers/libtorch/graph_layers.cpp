#include "bench/peers/libtorch/graph_layers.h"

#include "bench/peers/libtorch/backward.h"

namespace peer {
namespace {

Tensor incidence(const Arrays& graphs, const std::string& name, const std::string& transpose) {
  const Tensor& offsets = graphs.at(name + ".offsets");
  const Tensor& columns = graphs.at(name + ".columns");
  const Tensor ones = at::ones_like(columns, at::kFloat);
  return at::sparse_csr_tensor(offsets, columns, ones,
                               {offsets.size(0) - 1, graphs.at(transpose + ".offsets").size(0) - 1},
                               ones.options().layout(at::kSparseCsr));
}

// The distinct numbers among some below `bound`, without the sort that at::unique needs.
class Distinct {
 public:
  Distinct(const Tensor& numbers, int64_t bound)
      : values_(at::zeros({bound}, numbers.options().dtype(at::kBool))
                    .index_fill_(0, numbers, true)
                    .nonzero()
                    .view(-1)),
        places_(at::empty({bound}, numbers.options())
                    .index_copy_(0, values_, at::arange(values_.size(0), numbers.options()))) {}

  const Tensor& values() const { return values_; }
  Tensor place_of(const Tensor& numbers) const { return places_.index_select(0, numbers); }

 private:
  Tensor values_;
  Tensor places_;
};

Tensor item_of(const Tensor& nodes) { return at::bitwise_right_shift(nodes, 1); }

}  // namespace

Hypergraph::Hypergraph(const Arrays& graphs, Form form)
    : form_(form),
      items_of_user_(incidence(graphs, "items_of_user", "users_of_item")),
      users_of_item_(incidence(graphs, "users_of_item", "items_of_user")),
      edge_scales_(items_of_user_.crow_indices().diff().clamp_min(1).reciprocal().unsqueeze(1)) {}

Tensor Hypergraph::product(const Tensor& matrix, const Tensor& x) const {
  return form_ == Form::gpu ? matrix.mm(x)
                            : sum_rows(matrix.crow_indices(), matrix.col_indices(), x);
}

Tensor Hypergraph::convolve(const Tensor& x, const Tensor& hidden_users) const {
  const Tensor edge_scales = edge_scales_.index_fill(0, hidden_users, 0);
  const Tensor item_scales =
      product(users_of_item_, edge_scales.sign()).clamp_min_(1).reciprocal_();
  const auto spread = [=, this](const Tensor& h) {  // H B⁻¹ Hᵀ h
    return product(users_of_item_, product(items_of_user_, h).mul_(edge_scales));
  };
  const auto plus_round = [&](const Tensor& h) {
    Tensor sums = spread(h);
    return at::addcmul_out(sums, x.detach(), sums, item_scales);
  };
  return with_backward(plus_round(plus_round(x.detach())), {x}, [=](const Tensor& dy) {
    const Tensor inner = spread(dy * item_scales).add_(dy);
    return Tensors{spread(inner.mul_(item_scales)).add_(dy)};
  });
}

ItemGraph::ItemGraph(const Arrays& graphs, const Setup& setup, Tensor fixed_edges)
    : form_(setup.form),
      fanout_(setup.integer("gat.fanout")),
      fixed_edges_(std::move(fixed_edges)) {
  const Tensor& offsets = graphs.at("ifdg.offsets");
  const Tensor& columns = graphs.at("ifdg.columns");
  const Tensor degrees = offsets.diff();
  const Tensor items = at::arange(degrees.size(0), columns.options());
  neighbours_ = at::cat({columns, items});
  log_weights_ = at::constant_pad_nd(graphs.at("ifdg.values"), {0, items.size(0)});
  first_edges_ = at::where(degrees > 0, offsets.slice(0, 0, -1), items + columns.size(0));
  degrees_ = degrees.to(at::kFloat);
}

ItemGraph::Edges ItemGraph::draw(const Tensor& nodes) const {
  const Tensor items = item_of(nodes);
  const Tensor first = first_edges_.index_select(0, items).unsqueeze(1);
  const Tensor edges = fixed_edges_.defined()
                           ? at::maximum(fixed_edges_.index_select(0, nodes), first)
                           : at::rand({nodes.size(0), fanout_}, degrees_.options())
                                 .mul_(degrees_.index_select(0, items).unsqueeze(1))
                                 .to(at::kInt)
                                 .add_(first);
  return {neighbours_.index_select(0, edges.view(-1)).to(at::kLong).view_as(edges),
          log_weights_.index_select(0, edges.view(-1)).view_as(edges)};
}

Tensor ItemGraph::attend(const Tensor& values, const Tensor& own_rows, const Tensor& neighbour_rows,
                         const Tensor& log_weights) const {
  const int64_t count = own_rows.size(0);
  const Tensor keys = values.tanh();
  const Tensor rows = at::arange(count, own_rows.options()).repeat_interleave(fanout_);
  const Pattern edges(rows, neighbour_rows, count, values.size(0), form_);
  const Tensor scores = edges.dots(look_up(keys, own_rows, form_), keys).view_as(log_weights);
  return edges.times((scores + log_weights).softmax(1).view(-1), values);
}

// The second layer needs only the batch's own nodes, and the first only those and their draws.
Tensor ItemGraph::views(const Tensor& items, const Arrays& weights) const {
  const int64_t item_count = degrees_.size(0);
  const Tensor token_nodes = at::stack({2 * items, 2 * items + 1}, 1).view(-1);
  const Distinct seeds(token_nodes, 2 * item_count);
  const Edges near = draw(seeds.values());
  const Tensor near_nodes = (seeds.values() & 1).unsqueeze(1).add(near.items, 2).view(-1);
  const Distinct listed(at::cat({seeds.values(), near_nodes}), 2 * item_count);
  const Tensor seed_rows = listed.place_of(seeds.values());
  const Edges far = draw(listed.values());
  far.items.index_copy_(0, seed_rows, near.items);
  far.log_weights.index_copy_(0, seed_rows, near.log_weights);

  // Picking out the items that are reached pays only if many are not.
  Tensor embeddings = weights.at("items");
  Tensor own_rows = item_of(listed.values());
  Tensor neighbour_rows = far.items.view(-1);
  if (form_ == Form::cpu && neighbour_rows.size(0) < 3 * item_count) {
    const Distinct reached(at::cat({own_rows, neighbour_rows}), item_count);
    embeddings = look_up(embeddings, reached.values(), form_);
    own_rows = reached.place_of(own_rows);
    neighbour_rows = reached.place_of(neighbour_rows);
  }
  const Tensor first =
      attend(embeddings.mm(weights.at("gat0.weight")), own_rows, neighbour_rows, far.log_weights);
  const Tensor second = attend(first.mm(weights.at("gat1.weight")), seed_rows,
                               listed.place_of(near_nodes), near.log_weights);
  const Tensor mean = (look_up(first, seed_rows, form_) + second) * 0.5;
  return mean.index_select(0, seeds.place_of(token_nodes)).view({items.size(0), -1});
}

}  // namespace peer
