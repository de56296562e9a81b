// Steps 1, 3 and 4 of docs/model.md.
#pragma once

#include "bench/peers/libtorch/sparse.h"

namespace peer {

class Hypergraph {
 public:
  Hypergraph(const Arrays& graphs, Form form);

  // x + P x + P² x, without the hyperedges of `hidden_users`
  Tensor convolve(const Tensor& x, const Tensor& hidden_users) const;

 private:
  Tensor product(const Tensor& matrix, const Tensor& x) const;

  Form form_;
  Tensor items_of_user_;  // CSR
  Tensor users_of_item_;
  Tensor edge_scales_;
};

class ItemGraph {
 public:
  // `fixed_edges`, if defined, replaces the random draws: a row of edges for each node.
  ItemGraph(const Arrays& graphs, const Setup& setup, Tensor fixed_edges);

  // A row for each of `items`, with its two views side by side.
  Tensor views(const Tensor& items, const Arrays& weights) const;

 private:
  // A row for each node that drew. Node 2i + v is item i in view v.
  struct Edges {
    Tensor items;
    Tensor log_weights;
  };

  Edges draw(const Tensor& nodes) const;
  Tensor attend(const Tensor& values, const Tensor& own_rows, const Tensor& neighbour_rows,
                const Tensor& log_weights) const;

  Form form_;
  int64_t fanout_;
  Tensor fixed_edges_;
  // An item without neighbours has one edge, to itself, at the end of these.
  Tensor neighbours_;
  Tensor log_weights_;
  Tensor first_edges_;
  Tensor degrees_;
};

}  // namespace peer
