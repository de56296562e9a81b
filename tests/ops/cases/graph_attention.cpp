#include <algorithm>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"
#include "tests/reference/graph.h"
#include "tests/reference/layers.h"

namespace hyperclr::op_tests {
namespace {

struct NeighbourShape {
  int destinations;
  int sources;
  int fanout;
  int dim;
  double bound = 1;
};

// Source 0 is a neighbour of every row, and row 0 has no other.
void graph_attention(Trial& t, const NeighbourShape& shape) {
  const auto [n, sources, fanout, dim, bound] = shape;
  t.tolerance *= 2 * bound * bound;  // a score's rounding error grows with its size
  Lists neighbours(n, Integers(fanout));
  for (int i = 1; i < n; ++i) {
    neighbours[i] = t.indices(fanout, sources);
    neighbours[i][i % fanout] = 0;
  }
  const Integers own = t.indices(n, sources);
  Tensor values = t.input(sources, dim, bound);
  const Tensor bias = t.input(n, fanout, 3), y = t.output(n, dim), dy = t.input(n, dim);
  const Tensor dvalues = t.sink(sources, dim);
  const auto formula = [&] {
    const Dense keys = reference::tanh(values);
    return reference::graph_attention(gather(keys, own), keys, values, neighbours, bias);
  };
  const GraphAttention op{t.rows(n),
                          t.list(own),
                          t.list(flatten(neighbours), fanout),
                          bias,
                          t.input(reference::tanh(values)),
                          values,
                          t.blank<float>(n, fanout),
                          y};
  t.run(op);
  t.expect(y, formula());
  t.run(GraphAttentionBackward{
      {op.rows, op, dy, t.blank<float>(n, fanout), y}, t.rows(sources), dvalues});
  t.expect_gradients(formula, dy, {{values, dvalues}});
}

struct ViewShape {
  int items;
  Integers seeds;
  int fanout;
  int hops;
  int depth;
};

// The nodes that each node draws, whether or not it is reached.
Lists draw_nodes(const Lists& neighbours, int fanout) {
  Lists drawn(2 * neighbours.size());
  for (int node = 0; node < count(drawn); ++node) {
    const Integers& choices = neighbours[node / 2];
    const Random draws = kStep.draws(Draw::neighbours).with(node);
    for (int slot = 0; slot < fanout && !choices.empty(); ++slot) {
      drawn[node].push_back(2 * choices[draws.below(count(choices), slot)] + node % 2);
    }
  }
  return drawn;
}

// What DrawViews should list.
struct Views {
  Views(const ViewShape& shape, const Lists& neighbours)
      : drawn(draw_nodes(neighbours, shape.fanout)) {
    Integers seed_nodes;
    for (const int seed : shape.seeds)
      seed_nodes.insert(seed_nodes.end(), {2 * seed, 2 * seed + 1});
    hop_of = reference::hops_from(seed_nodes, drawn, shape.hops);
    for (int hop = 0; hop <= shape.hops; ++hop) {
      for (int node = 0; node < count(drawn); ++node) {
        if (hop_of[node] == hop) nodes.push_back(node);
      }
      reach.push_back(count(nodes));
    }
  }

  // One past the last row if the node is not listed.
  int row_of(int node) const {
    return static_cast<int>(std::find(nodes.begin(), nodes.end(), node) - nodes.begin());
  }

  Lists drawn;
  Integers hop_of;
  Integers nodes;
  Integers reach{0};
};

void expect_edges(Trial& t, const ViewShape& shape, const Views& views, const Dense& log_weights,
                  const DrawnEdges& found, const Tensor& found_weights) {
  const int n = count(views.nodes);
  Integers items, neighbour_items, neighbour_rows;
  Dense weights(n, shape.fanout);
  for (int r = 0; r < n; ++r) {
    const int node = views.nodes[r];
    const bool loops = views.drawn[node].empty() || views.hop_of[node] >= shape.depth;
    items.push_back(node / 2);
    for (int slot = 0; slot < shape.fanout; ++slot) {
      const int other = loops ? node : views.drawn[node][slot];
      neighbour_items.push_back(other / 2);
      neighbour_rows.push_back(views.row_of(other));
      weights[r][slot] = loops ? 0 : log_weights[node / 2][other / 2];
    }
  }
  // The outermost nodes may draw ones that are not listed, and which only their item names.
  Integers found_rows = t.read<int>(List<int>{found.neighbour_rows.data, n, shape.fanout});
  for (int& row : found_rows) row = std::min(row, n);
  t.expect(found_rows, neighbour_rows);
  t.expect(List<int>{found.items, n, 1}, items);
  t.expect(List<int>{found.neighbour_items.data, n, shape.fanout}, neighbour_items);
  t.expect(found_weights, weights);
}

// Every fifth item has no neighbour.
void draw_views(Trial& t, const ViewShape& shape) {
  Lists neighbours(shape.items);
  for (int item = 0; item < shape.items; ++item) {
    neighbours[item] = distinct_indices(t, item % 5 * 2, shape.items);
  }
  const Dense log_weights = t.random(shape.items, shape.items);
  const Views views(shape, neighbours);

  const int n = count(views.nodes), seeds = count(shape.seeds);
  const Tensor weights = t.output(n, shape.fanout);
  const DrawnEdges edges{t.blank<int>(n), t.blank<int>(n, shape.fanout),
                         t.blank<int>(n, shape.fanout), weights};
  const auto reach = t.blank<int>(shape.hops + 3);
  const auto pair_of_seed = t.blank<int>(seeds), pair_count = t.blank<int>(1);
  t.run(DrawViews{{upload_graph(t, neighbours, log_weights), t.one(kStep), shape.fanout},
                  t.rows(seeds),
                  t.list(shape.seeds),
                  shape.hops,
                  shape.depth,
                  t.capacity(n),
                  reach,
                  edges,
                  pair_of_seed,
                  pair_count});

  Integers pairs = shape.seeds;
  for (int& seed : pairs) seed = views.row_of(2 * seed) / 2;
  t.expect(pair_of_seed, pairs);
  t.expect(pair_count, {views.reach[1] / 2});
  t.expect(List<int>{reach, count(views.reach), 1}, views.reach);
  expect_edges(t, shape, views, log_weights, edges, weights);
}

// Item 0 has four neighbours, and draws them many times in each view.
void draws_are_uniform(Trial& t) {
  constexpr int kFanout = 2000;
  const ItemGraph graph = upload_graph(t, {{1, 2, 3, 4}, {}, {}, {}, {}}, Dense(5, 5));
  const auto draw_at = [&](Step step) {
    const auto drawn = t.blank<int>(2, kFanout);
    t.run(DrawViews{{graph, t.one(step), kFanout},
                    t.rows(1),
                    t.one(0),
                    0,
                    1,
                    t.capacity(2),
                    t.blank<int>(3),
                    {t.blank<int>(2), drawn, t.blank<int>(2, kFanout), t.output(2, kFanout)},
                    t.blank<int>(1),
                    t.blank<int>(1)});
    return t.read<int>(drawn);
  };
  const auto for_a_quarter = [](auto holds) {
    constexpr int kFourDeviations = 78;
    return std::abs(std::ranges::count_if(counting(kFanout), holds) - kFanout / 4) <
           kFourDeviations;
  };
  const Integers now = draw_at(kStep), next = draw_at({kStep.seed, kStep.number + 1});
  for (int item = 1; item <= 4; ++item) {
    Trial::require(for_a_quarter([&](int i) { return now[i] == item; }), "draws are uniform");
  }
  Trial::require(for_a_quarter([&](int i) { return now[i] == now[kFanout + i]; }),
                 "the views are independent");
  Trial::require(for_a_quarter([&](int i) { return now[i] == next[i]; }), "steps are independent");
}

}  // namespace

Cases graph_attention_cases() {
  const Integers seeds{17, 3, 17, 40, 299, 3, 124};
  return {
      {"graph_attention/one_row", graph_attention, {1, 1, 1, 16}},
      {"graph_attention/hub", graph_attention, {197, 61, 8, 24}},
      {"graph_attention/many_edges", graph_attention, {1300, 9, 8, 8}},
      {"graph_attention/unused_sources", graph_attention, {7, 50, 3, 136}},
      {"graph_attention/wide_fanout", graph_attention, {9, 30, 37, 72}},
      {"graph_attention/dim_512", graph_attention, {3, 5, 4, 512}},
      {"graph_attention/large_scores", graph_attention, {21, 13, 8, 72, 7}},
      {"sample_views/lone_seed", draw_views, {9, {5}, 4, 2, 2}},
      {"sample_views/no_hops",
       draw_views,
       {.items = 300, .seeds = seeds, .fanout = 3, .hops = 0, .depth = 2}},
      {"sample_views/depth_at_hops", draw_views, {300, seeds, 3, 2, 2}},
      {"sample_views/depth_below_hops", draw_views, {300, seeds, 2, 3, 1}},
      {"sample_views/depth_above_hops", draw_views, {300, seeds, 8, 1, 4}},
      {"sample_views/every_item", draw_views, {21, counting(21), 8, 1, 2}},
      {"sample_views/statistics", draws_are_uniform},
  };
}

}  // namespace hyperclr::op_tests
