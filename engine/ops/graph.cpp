#include "engine/ops/graph.h"

#include <algorithm>
#include <stdexcept>

namespace hyperclr {
namespace {

Indices count_rows(Tape& tape, Rows rows, int32_t step) {
  tape.begin("count rows");
  int32_t* numbers = tape.output<int32_t>(rows).data;
  tape.run(FillIntegers{rows, 0, step, numbers});
  return {rows, numbers};
}

// Starts a stage, and returns its op, all but for the output.
HypergraphConvolution begin_convolution(const Tensor& x, const HypergraphRounds& rounds) {
  const auto& [incidence, hidden, count, use_library] = rounds;
  Tape& tape = *x.tape;
  tape.begin("hypergraph convolution");
  const HypergraphScales scales{incidence, hidden.rows, hidden.data,
                                tape.output<float>(incidence.items_of_edge.rows).data,
                                tape.output<float>(x.rows).data};
  tape.run(scales);
  HypergraphConvolution op{
      incidence, scales.edge_scales, scales.item_scales, count, false, use_library, x.value};
  // A device keeps its scratch memory, whereas a tape for inference lends this to the next op.
  const size_t edges = incidence.items_of_edge.rows.capacity;
  if (!tape.training()) op.room = {tape.take<float>(edges * x.width()), x.width()};
  return op;
}

}  // namespace

Tensor hypergraph_convolution(const Tensor& x, const HypergraphRounds& rounds) {
  if (rounds.count == 0) return x;
  Tape& tape = *x.tape;
  HypergraphConvolution op = begin_convolution(x, rounds);
  const Tensor y = tape.tensor(x.rows, x.width());
  op.y = {y.value};
  tape.run(op);
  tape.on_backward(y, [=, &tape](Out dy) mutable {
    op.transposed = true;
    op.x = dy;
    op.y = tape.sink(x);
    tape.run(op);
  });
  return y;
}

void store_rounds(const Tensor& x, const HypergraphRounds& rounds, bool transposed, Out to) {
  HypergraphConvolution op = begin_convolution(x, rounds);
  op.transposed = transposed;
  op.y = {to};
  op.with_x = false;
  x.tape->answer_for(x.rows, to);
  x.tape->run(op);
}

void check_edge_count(int64_t nodes, int32_t fanout) {
  if (nodes * (fanout + 1) > INT32_MAX) {
    throw std::runtime_error("the views would have over 2^31 edges; lower gat.fanout");
  }
}

Indices all_rows(Tape& tape, int32_t count) { return count_rows(tape, {count}, 1); }

Indices first_row(Tape& tape, Rows rows) { return count_rows(tape, rows, 0); }

Views draw_views(Tape& tape, const ItemGraph& graph, Indices seeds, ViewShape shape) {
  // The first layer reads all items, so nodes that only it would read need not be listed.
  const int32_t hops = std::min(shape.layers - 1, shape.depth);
  auto* reach = tape.take<int32_t>(hops + 3);
  const auto within = [&](int32_t hop_count) {
    int64_t items = std::min(seeds.rows.capacity, graph.items);
    for (int hop = 0; hop < hop_count; ++hop) {
      items = std::min<int64_t>(items * (1 + shape.fanout), graph.items);
    }
    return Rows{kViews * static_cast<int32_t>(items), reach + hop_count + 1};
  };
  const Rows listed = within(hops);
  check_edge_count(listed.capacity, shape.fanout);
  const int32_t* numbers = all_rows(tape, listed.capacity).data;

  tape.begin("sample views");
  const DrawViews draw{
      .draw = {graph, tape.step(), shape.fanout},
      .seed_rows = seeds.rows,
      .seeds = seeds.data,
      .hops = hops,
      .depth = shape.depth,
      .row_capacity = listed.capacity,
      .reach = reach,
      .edges = {tape.output<int32_t>(listed).data, tape.output<int32_t>(listed, shape.fanout),
                tape.output<int32_t>(listed, shape.fanout),
                tape.output<float>(listed, shape.fanout)},
      .pair_of_seed = tape.output<int32_t>(seeds.rows).data,
      .pair_count = tape.output<int32_t>({1}).data};
  tape.run(draw);

  const DrawnEdges& drawn = draw.edges;
  Views views{.layers = {{{listed, drawn.items}, drawn.neighbour_items, drawn.log_weights}},
              .seed_rows = within(0),
              .seed_pairs = {within(0).capacity / kViews, draw.pair_count},
              .pair_of_seed = {seeds.rows, draw.pair_of_seed}};
  for (int32_t left = shape.layers - 2; left >= 0; --left) {
    views.layers.push_back(
        {{within(std::min(left, hops)), numbers}, drawn.neighbour_rows, drawn.log_weights});
  }
  return views;
}

Tensor graph_attention(const Tensor& values, const Edges& edges) {
  Tape& tape = *values.tape;
  tape.begin("graph attention");
  const Out keys = tape.output<float>(values.rows, values.width());
  const Tensor y = tape.tensor(edges.own_rows.rows, values.width());
  const int32_t fanout = edges.neighbours.width;
  const GraphAttention forward{y.rows,
                               edges.own_rows.data,
                               edges.neighbours,
                               edges.log_weights,
                               keys,
                               values.value,
                               tape.output<float>(y.rows, fanout),
                               y.value};
  tape.run(Activate{values.rows, {Activation::kTanh}, values.value, keys});
  tape.run(forward);
  tape.on_backward(y, [=, &tape](Out dy) {
    // Each row of y is read once more, just before its dquery takes its place.
    const GraphAttentionByDestination first{y.rows, forward, dy, tape.output<float>(y.rows, fanout),
                                            y.value};
    tape.run(GraphAttentionBackward{first, values.rows, tape.sink(values)});
  });
  return y;
}

}  // namespace hyperclr
