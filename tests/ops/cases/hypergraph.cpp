#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/graph.h"

namespace hyperclr::op_tests {
namespace {

struct HypergraphShape {
  int items;
  int edges;
  int dim;
  int rounds;
  Integers hidden = {};
};

// Item 0 is in nearly every edge and the last item in none. Edge 1 holds all the other items, and
// every seventh edge is empty.
Lists draw_edges(Trial& t, int items, int edges) {
  Lists items_of_edge(edges);
  for (int edge = 0; edge < edges; ++edge) {
    for (int item = 0; item < items - 1 && edge % 7 != 6; ++item) {
      if (item == 0 || edge == 1 || t.below(items) < 3) items_of_edge[edge].push_back(item);
    }
  }
  return items_of_edge;
}

Incidence upload_incidence(Trial& t, int items, const Lists& items_of_edge, int64_t first_place) {
  Lists edges_of_item(items);
  for (int edge = 0; edge < count(items_of_edge); ++edge) {
    for (const int item : items_of_edge[edge]) edges_of_item[item].push_back(edge);
  }
  return {upload_lists(t, items_of_edge, first_place), upload_lists(t, edges_of_item, first_place)};
}

// User 1 has no edge.
void hide_baskets(Trial& t) {
  const Tensor scales = t.input(Dense(1, 8, 1));
  t.run(HideEdges{t.rows(3), t.list(Integers{3, 0, 1}), scales.data(),
                  t.list(Integers{0, 2, 2, 5, 8})});
  t.expect(scales, reference::tabulate(
                       1, 8, [](int, int edge) { return edge >= 2 && edge < 5 ? 1. : 0.; }));
}

template <bool UseLibrary>
void convolution(Trial& t, const HypergraphShape& shape) {
  const Lists items_of_edge = draw_edges(t, shape.items, shape.edges);
  const Incidence incidence =
      upload_incidence(t, shape.items, items_of_edge, UseLibrary ? 0 : kFar);
  const Dense h = reference::incidence(shape.items, items_of_edge, shape.hidden);

  const Tensor edge_scales = t.output(1, shape.edges), item_scales = t.output(1, shape.items);
  t.run(HypergraphScales{incidence, t.rows(count(shape.hidden)), t.list(shape.hidden),
                         edge_scales.data(), item_scales.data()});
  Dense inverse_sizes = reference::inverse_degrees(transpose(h));
  for (const int edge : shape.hidden) inverse_sizes[0][edge] = 0;
  t.expect(edge_scales, inverse_sizes);
  t.expect(item_scales, reference::inverse_degrees(h));

  Tensor x = t.input(shape.items, shape.dim);
  const Tensor y = t.sink(x.rows, x.width);
  const Tensor dy = t.input(x.rows, x.width), dx = t.sink(x.rows, x.width);
  const auto convolve = [&](bool transposed, In from, Sink to) {
    t.run(HypergraphConvolution{incidence, edge_scales.data(), item_scales.data(), shape.rounds,
                                transposed, UseLibrary, from, to});
  };
  const auto formula = [&] { return reference::hypergraph_convolution(h, x, shape.rounds); };
  convolve(false, x, y);
  convolve(true, dy, dx);
  t.expect(y, formula());
  t.expect_gradients(formula, dy, {{x, dx}});

  const Tensor rounds = t.sink(x.rows, x.width);
  t.run(HypergraphConvolution{incidence, edge_scales.data(), item_scales.data(), shape.rounds,
                              false, UseLibrary, x, rounds, /*with_x=*/false});
  t.expect(rounds, formula() - x);
}

}  // namespace

Cases hypergraph_cases() {
  const auto own = convolution<false>;
  const auto library = convolution<true>;
  const HypergraphShape one_edge{.items = 2, .edges = 1, .dim = 16, .rounds = 1};
  const HypergraphShape hubs{.items = 201, .edges = 256, .dim = 24, .rounds = 2};
  const HypergraphShape hidden{37, 22, 72, 3, {1, 4, 6, 4, 21}};
  return {
      {"hypergraph/hides_a_users_baskets", hide_baskets},
      {"hypergraph/one_edge", own, one_edge},
      {"hypergraph/hubs", own, hubs},
      {"hypergraph/hidden_edges", own, hidden},
      {"hypergraph/all_edges_hidden", own, {5, 3, 136, 2, {0, 1, 2}}},
      {"hypergraph/dim_512", own, {7, 4, 512, 2}},
      {"hypergraph_library/one_edge", library, one_edge},
      {"hypergraph_library/hubs", library, hubs},
      {"hypergraph_library/hidden_edges", library, hidden},
  };
}

}  // namespace hyperclr::op_tests
