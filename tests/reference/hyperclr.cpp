#include "tests/reference/hyperclr.h"

#include <cmath>
#include <numeric>

#include "tests/reference/graph.h"
#include "tests/reference/item_graphs.h"
#include "tests/reference/layers.h"
#include "tests/reference/ranking.h"

namespace hyperclr::reference {
namespace {

constexpr double kLogitScale = 10;
constexpr std::array kTargetWeights{1., 0.3, 0.09};

Dense cosines(const Dense& a, const Dense& b) {
  return product(normalize(a), transpose(normalize(b)));
}

// Eq. 11-13. Nothing is known of the wait before a window's first event.
Integers wait_buckets(const Tokens& batch) {
  Integers buckets(batch.items.size());
  for (size_t n = 0; n < buckets.size(); ++n) {
    buckets[n] = time_bucket(batch.positions[n] > 0 ? batch.times[n - 1] : Time{}, batch.times[n]);
  }
  return buckets;
}

// Eq. 14-17
Dense gated(const Weights& weights, const Dense& views, const Dense& x, const Dense& waits,
            const Integers& positions, const Dense& w_user) {
  const Dense timed = tanh(affine(weights, "gate.time", side_by_side(x, waits)));
  const Dense preference = readout(affine(weights, "gate.session", running_mean(timed, positions)),
                                   product(timed, weights.at("gate.event.weight")),
                                   weights.at("gate.readout"), timed, positions);
  const auto gate_view = [&](int view) {
    return gate(columns(views, view * x.width, x.width), preference, weights.at("gate.view"),
                w_user);
  };
  return side_by_side(gate_view(0), gate_view(1));
}

// Eq. 8
double contrast(const Dense& views, const Tokens& batch, double temperature) {
  const Dense means = gather(running_mean(views, batch.positions), last_tokens(batch));
  const int dim = means.width / 2;
  const Dense own = tabulate(means.rows, means.rows, [](int r, int c) { return r == c ? 1. : 0.; });
  return cross_entropy(1 / temperature * cosines(columns(means, 0, dim), columns(means, dim, dim)),
                       own);
}

}  // namespace

HyperClr::HyperClr(const Recipe& recipe, int items, const Lists& training_histories)
    : recipe_(recipe),
      items_(items),
      histories_(training_histories),
      item_graph_(strongest(
          (recipe.as_paper ? mean_distance_ifdg : ifdg)(items, histories_, recipe.graph_window),
          recipe.max_neighbours)) {}

Dense HyperClr::item_table(const Weights& weights, const Integers& hidden_users) const {
  const int layers = recipe_.hypergraph_layers;
  return (recipe_.as_paper ? 1. / (layers + 1) : 1) *
         hypergraph_convolution(incidence(items_, histories_, hidden_users), weights.at("items"),
                                layers);
}

Dense HyperClr::gat_layer(const Weights& weights, int layer, const Dense& own, const Dense& others,
                          const Lists& edges) const {
  const int fanout = static_cast<int>(edges.front().size());
  const Dense log_weights = tabulate(items_, fanout, [&](int i, int slot) {
    const int j = edges[i][slot];
    return recipe_.edge_weights && j != i ? std::log(item_graph_[i][j]) : 0;
  });
  const Dense& w = weights.at("gat" + std::to_string(layer) + ".weight");
  const Dense v = product(others, w);
  const Dense h = graph_attention(tanh(product(own, w)), tanh(v), v, edges, log_weights);
  return recipe_.as_paper ? elu(h) : h;
}

Dense HyperClr::view(const Weights& weights, const Lists& drawn, const Integers& seeds) const {
  Dense h = weights.at("items");
  if (recipe_.gat_layers == 0) return h;

  const Integers hops = hops_from(seeds, drawn, recipe_.gat_depth);
  Lists edges = drawn;
  for (int i = 0; i < items_; ++i) {
    if (hops[i] >= recipe_.gat_depth) edges[i].assign(recipe_.gat_fanout, i);
  }
  Dense total(h.rows, h.width);
  for (int layer = 0; layer < recipe_.gat_layers; ++layer) {
    h = gat_layer(weights, layer, h, h, edges);
    total = total + h;
  }
  return recipe_.as_paper ? h : 1. / recipe_.gat_layers * total;
}

// A row for each seed.
Dense HyperClr::views(const Weights& weights, const DrawnViews& drawn,
                      const Integers& seeds) const {
  return gather(side_by_side(view(weights, drawn[0], seeds), view(weights, drawn[1], seeds)),
                seeds);
}

Dense HyperClr::view_table(const Weights& weights, const DrawnViews& drawn) const {
  Integers all(items_);
  std::iota(all.begin(), all.end(), 0);
  return views(weights, drawn, all);
}

Dense HyperClr::paper_logits(const Weights& weights, const Dense& table, const Dense& token_views,
                             const Tokens& batch, const Masks* masks) const {
  Dense q = token_views;
  if (recipe_.gate) {
    q = gated(weights, token_views, gather(table, batch.items),
              decayed_intervals(weights.at("waits"), batch.positions, batch.times), batch.positions,
              gather(weights.at("gate.user"), batch.positions));
  }
  const Dense& raw = weights.at("items");
  const Dense fused =
      product(side_by_side(q, gather(raw, batch.items)), weights.at("fusion.weight"));
  return product(transformer(weights, recipe_.layers, recipe_.heads, fused, batch, masks),
                 transpose(raw));
}

// Eq. 21-22, a row for each token
Dense HyperClr::logits(const Weights& weights, const Dense& table, const Dense& token_views,
                       const Tokens& batch, const Masks* masks) const {
  if (recipe_.as_paper) return paper_logits(weights, table, token_views, batch, masks);
  const Dense x = gather(table, batch.items);
  const Dense waits = gather(weights.at("waits"), wait_buckets(batch));
  const Dense q =
      recipe_.gate ? gated(weights, token_views, x, waits, batch.positions, weights.at("gate.user"))
                   : token_views;
  const Dense fused = x + waits + product(q, weights.at("fusion.weight"));
  return kLogitScale *
         cosines(transformer(weights, recipe_.layers, recipe_.heads, fused, batch, masks), table);
}

// Eq. 24
double HyperClr::loss(const Weights& weights, const Tokens& batch, const DrawnViews& drawn,
                      const Masks& masks) const {
  const Dense table = item_table(weights, recipe_.as_paper ? Integers{} : batch.users);
  const Dense token_views = views(weights, drawn, batch.items);
  const Dense all = logits(weights, table, token_views, batch, &masks);
  Integers next;
  for (const Integers& future : batch.futures) next.push_back(future.front());
  const double main = recipe_.as_paper
                          ? binary_cross_entropy(all, next)
                          : next_item_loss(all, batch, kTargetWeights, recipe_.filter_seen);
  return main +
         recipe_.contrast_weight * contrast(token_views, batch, recipe_.contrast_temperature);
}

Stale HyperClr::stale_tables(const Weights& weights, const Integers& hidden_users,
                             const Lists& drawn) const {
  Dense h = weights.at("items");
  Stale stale{item_table(weights, hidden_users) - h};
  for (int layer = 0; layer < recipe_.gat_layers; ++layer) {
    stale.gat_layers.push_back(h = gat_layer(weights, layer, h, h, drawn));
  }
  return stale;
}

double HyperClr::sampled_loss(const Weights& weights, const Stale& stale, const Dense& corrections,
                              const Tokens& batch, const DrawnViews& drawn,
                              const Masks& masks) const {
  const Dense& raw = weights.at("items");
  const auto view = [&](const Lists& edges) {
    Dense h = raw;
    Dense total(h.rows, h.width);
    for (int layer = 0; layer < recipe_.gat_layers; ++layer) {
      h = gat_layer(weights, layer, h, layer == 0 ? raw : stale.gat_layers[layer - 1], edges);
      total = total + h;
    }
    return recipe_.gat_layers == 0 ? raw : 1. / recipe_.gat_layers * total;
  };
  const Dense token_views = gather(side_by_side(view(drawn[0]), view(drawn[1])), batch.items);
  const Dense all = logits(weights, raw + stale.rounds, token_views, batch, &masks);
  return next_item_loss(all, batch, kTargetWeights, recipe_.filter_seen, corrections) +
         recipe_.contrast_weight * contrast(token_views, batch, recipe_.contrast_temperature);
}

Dense HyperClr::scores(const Weights& weights, const Tokens& batch, const DrawnViews& drawn,
                       const Lists& histories) const {
  const Dense token_views = gather(view_table(weights, drawn), batch.items);
  const Dense all = logits(weights, item_table(weights), token_views, batch, nullptr);
  return final_scores(gather(all, last_tokens(batch)), histories, recipe_.filter_seen,
                      Dense(all.width, all.width), 0);
}

}  // namespace hyperclr::reference
