// Steps 1, 3 and 4 of docs/model.md, as a sampled step takes them.
#pragma once

#include "bench/peers/libtorch/encoder.h"

namespace peer {

// P is one round of the convolution, without the hyperedges of the period's users.
class Hypergraph {
 public:
  Hypergraph(const Arrays& graphs, Form form);

  void hide_users();
  // P x + P² x
  Tensor rounds(const Tensor& x) const;
  // The same with the transpose of P. It overwrites x.
  Tensor transposed_rounds(const Tensor& x) const;

 private:
  Tensor product(const Tensor& matrix, const Tensor& x) const;
  Tensor spread(const Tensor& x) const;

  Form form_;
  Tensor items_of_user_;  // CSR
  Tensor users_of_item_;
  Tensor hidden_users_;
  Tensor edge_scales_;
  Tensor item_scales_;
};

class ItemGraph {
 public:
  struct Edges {
    Tensor items;
    Tensor log_weights;
  };

  ItemGraph(const Arrays& graphs, const Setup& setup);

  // Computes the stale table: the first layer, for every item.
  void refresh(const Tensor& embeddings, const Tensor& weight);

  // By slot, token and view.
  Edges draw_hop(const Batch& batch) const;
  // A row for each token, with its two views side by side. `own` and `neighbours` are the
  // embeddings of the tokens and of the hop's items.
  Tensor views(const Tensor& own, const Tensor& neighbours, const Edges& hop,
               const Arrays& weights) const;

 private:
  Edges follow(const Tensor& edges) const;

  const Setup& setup_;
  Arrays fixed_draws_;
  // An item without neighbours has one edge, to itself, at the end of these.
  Tensor neighbours_;
  Tensor log_weights_;
  Tensor first_edges_;
  Tensor degrees_;
  Tensor stale_;
};

}  // namespace peer
