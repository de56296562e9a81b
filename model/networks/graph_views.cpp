#include "model/networks/graph_views.h"

#include <cmath>

#include "model/networks/layers.h"

namespace hyperclr {
namespace {

Tensor twice(const Tensor& x) { return concat(x, x); }

}  // namespace

GraphViews::GraphViews(Parameters& parameters, const Settings& settings)
    : shape_{settings.gat_layers, settings.gat_depth, settings.gat_fanout},
      elu_(settings.gat_activation == Settings::GatActivation::elu),
      last_only_(settings.gat_output == Settings::GatOutput::last) {
  // Glorot's scale. Five layers at the usual 0.02 leave views too small to learn from.
  const Initializer random = normal(1 / std::sqrt(static_cast<float>(settings.dim)));
  const Initializer start =
      settings.gat_start == Settings::GatStart::identity ? identity() : random;
  for (int32_t layer = 0; layer < shape_.layers; ++layer) {
    const std::string name = "gat" + std::to_string(layer);
    layers_.push_back(add_projection(parameters, name, settings.dim, settings.dim, start));
  }
}

Tensor GraphViews::operator()(const Tensor& embeddings, const ItemGraph& graph,
                              Indices items) const {
  if (layers_.empty()) return twice(gather(embeddings, items));
  Tape& tape = *embeddings.tape;
  return tape.only_result_of([&] {
    const Views views = draw_views(tape, graph, items, shape_);
    const Tensor pairs = tape.only_result_of([&] {
      std::vector<Tensor> h(layers_.size());
      for (int32_t layer = 0; layer < shape_.layers; ++layer) {
        h[layer] = attend(layer, layer == 0 ? embeddings : h[layer - 1], views.layers[layer]);
      }
      return output_of(h, views.seed_rows, views.seed_pairs);
    });
    return gather(pairs, views.pair_of_seed);
  });
}

Tensor GraphViews::within_hop(const Tensor& embeddings, const Edges& first, const Hop& hop,
                              std::span<const Out> stale, Rows items) const {
  std::vector<Tensor> h{layers_.empty() ? gather(embeddings, first.own_rows)
                                        : attend(0, embeddings, first)};
  for (int32_t layer = 1; layer < shape_.layers; ++layer) {
    h.push_back(attend(layer, hop_sources(h.back(), stale[layer - 1], hop), hop.by_source));
  }
  return output_of(h, first.own_rows.rows, items);
}

void GraphViews::refresh(Tensor h, const ItemGraph& graph, std::span<const Out> stale) const {
  if (stale.empty()) return;
  Tape& tape = *h.tape;
  const Hop hop = draw_hop(tape, graph, all_rows(tape, graph.items), 1, shape_.fanout);
  for (int32_t layer = 0; layer < stale_table_count(); ++layer) {
    h = attend(layer, h, hop.by_item);
    store(h, stale[layer]);
  }
}

Tensor GraphViews::attend(int32_t layer, const Tensor& sources, const Edges& edges) const {
  return sources.tape->only_result_of([&] {
    const Tensor h = graph_attention(linear(sources, layers_[layer]), edges);
    return elu_ ? activate(h, Activation::kElu) : h;
  });
}

// The first `rows` of each layer are pairs: an item in one view, then in the other.
Tensor GraphViews::output_of(std::vector<Tensor> layers, Rows rows, Rows pairs) const {
  if (last_only_) layers = {layers.back()};
  const Tensor mean = sum(rows, layers, 1.F / static_cast<float>(layers.size()));
  return mean.reshaped(pairs, kViews * mean.width());
}

}  // namespace hyperclr
