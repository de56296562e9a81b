// Ops on the hypergraph and the item graph.
#pragma once

#include "engine/tape.h"

namespace hyperclr {

// Rounds of P on the hypergraph without the `hidden` edges.
struct HypergraphRounds {
  Incidence incidence;
  Indices hidden;
  int32_t count;
  bool use_library;
};

// x + P x + ... + P^count x
Tensor hypergraph_convolution(const Tensor& x, const HypergraphRounds& rounds);
// The same without the first term, for P or Pᵀ, into memory that the caller keeps. It has no
// backward pass.
void store_rounds(const Tensor& x, const HypergraphRounds& rounds, bool transposed, Out to);

// The edges into each of a list of destination rows, as rows of a source.
struct Edges {
  Indices own_rows;  // each destination's own row in the source
  Matrix<const int32_t> neighbours;
  In log_weights;
};

// Two random views of the item graph, drawn around some seed items.
struct Views {
  // The edges of each layer. The first reads a table of all items; the rest read the layer before.
  std::vector<Edges> layers;
  // Each layer's rows start with the seeds', which are pairs: an item in one view, then the other.
  Rows seed_rows;
  Rows seed_pairs;
  Indices pair_of_seed;
};

struct ViewShape {
  int32_t layers;
  int32_t depth;
  int32_t fanout;
};

// Throws if the edges of so many nodes could not be numbered.
void check_edge_count(int64_t nodes, int32_t fanout);

Views draw_views(Tape& tape, const ItemGraph& graph, Indices seeds, ViewShape shape);

// 0, 1, ..., count - 1
Indices all_rows(Tape& tape, int32_t count);
// 0 for each of `rows`
Indices first_row(Tape& tape, Rows rows);

// y_i = Σ_j softmax_j(key_i·key_j + log w_ij) value_j,  key = tanh(value)
Tensor graph_attention(const Tensor& values, const Edges& edges);

}  // namespace hyperclr
