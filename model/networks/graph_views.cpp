#include "model/networks/graph_views.h"

#include <cmath>

#include "model/networks/layers.h"

namespace hyperclr {
namespace {

Tensor twice(const Tensor& x) { return concat(x, x); }

// For a layer's values, keys and result.
void reserve_for_layer(const Tensor& x) { x.tape->reserve(3 * x.capacity() * sizeof(float)); }

// The rows of `both` take the views in turn.
template <class T>
Matrix<T> in_view(Matrix<T> both, int32_t view) {
  return {both[view], both.width, kViews * both.stride};
}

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

Tensor GraphViews::of_all(const Tensor& embeddings, const ItemGraph& graph) const {
  if (layers_.empty()) return twice(embeddings);
  Tape& tape = *embeddings.tape;
  return tape.only_result_of([&] {
    const int32_t d = embeddings.width();
    const Indices items = all_rows(tape, graph.items);
    const Edges both = draw_views(tape, graph, items, shape_).layers.front();
    const Out output{tape.take<float>(kViews * embeddings.capacity()), kViews * d};
    reserve_for_layer(embeddings);
    for (int32_t view = 0; view < kViews; ++view) {
      const Edges edges{items, in_view(both.neighbours, view), in_view(both.log_weights, view)};
      tape.nothing_of(
          [&] { sum_up_to(shape_.layers - 1, embeddings, edges, output.columns(view * d, d)); });
    }
    tape.answer_for(items.rows, output);
    return tape.constant(items.rows, output);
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
  tape.nothing_of([&] {
    const Hop hop = draw_hop(tape, graph, all_rows(tape, graph.items), 1, shape_.fanout);
    reserve_for_layer(h);
    for (int32_t layer = 0; layer < stale_table_count(); ++layer) {
      h = attend(layer, h, hop.by_item);
      store(h, stale[layer]);
    }
  });
}

Tensor GraphViews::attend(int32_t layer, const Tensor& sources, const Edges& edges) const {
  return sources.tape->only_result_of(
      [&] { return aggregate(linear(sources, layers_[layer]), edges); });
}

Tensor GraphViews::aggregate(const Tensor& values, const Edges& edges) const {
  const Tensor h = graph_attention(values, edges);
  return elu_ ? activate(h, Activation::kElu) : h;
}

// Returns the layer's result, and leaves in `output` its share and those of the layers before it.
// No layer's result outlives the next one's values.
Tensor GraphViews::sum_up_to(int32_t layer, const Tensor& embeddings, const Edges& edges,
                             Out output) const {
  Tape& tape = *embeddings.tape;
  const auto values = [&] {
    return linear(layer == 0 ? embeddings : sum_up_to(layer - 1, embeddings, edges, output),
                  layers_[layer]);
  };
  const Tensor h =
      tape.only_result_of([&] { return aggregate(tape.only_result_of(values), edges); });
  const float share = last_only_ ? 1 : 1 / static_cast<float>(shape_.layers);
  store_part(h, share, {output, !last_only_ && layer > 0});
  return h;
}

// The first `rows` of each layer are pairs: an item in one view, then in the other.
Tensor GraphViews::output_of(std::vector<Tensor> layers, Rows rows, Rows pairs) const {
  if (last_only_) layers = {layers.back()};
  const Tensor mean = sum(rows, layers, 1.F / static_cast<float>(layers.size()));
  return mean.reshaped(pairs, kViews * mean.width());
}

}  // namespace hyperclr
