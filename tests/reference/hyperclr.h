// The whole model in both presets, on dense tables of all items.
#pragma once

#include <array>
#include <climits>

#include "tests/reference/transformer.h"

namespace hyperclr::reference {

// The default preset's values, stated apart from the settings that they check.
struct Recipe {
  bool as_paper = false;  // every equation in the paper's form
  int layers = 2;
  int heads = 2;
  double dropout = 0.5;
  double attention_dropout = 0.2;
  int graph_window = 20;
  int max_neighbours = 128;
  bool edge_weights = true;
  int gat_layers = 2;
  int gat_depth = 2;
  int gat_fanout = 8;
  double contrast_weight = 0.1;
  double contrast_temperature = 0.5;
  int hypergraph_layers = 2;
  bool gate = true;
  bool filter_seen = true;
};

// For each view, the neighbours that each item drew. One that has none draws itself.
using DrawnViews = std::array<Lists, 2>;

// The values of `hyperclr-paper`.
constexpr Recipe kPaper{.as_paper = true,
                        .dropout = 0.2,
                        .graph_window = 200,
                        .max_neighbours = INT_MAX,
                        .gat_layers = 5,
                        .gat_depth = 4};

// What a sampled step reads from earlier weights.
struct Stale {
  Dense rounds;                   // of the hypergraph
  std::vector<Dense> gat_layers;  // each one's output
};

class HyperClr {
 public:
  HyperClr(const Recipe& recipe, int items, const Lists& training_histories);

  const Dense& item_graph() const { return item_graph_; }

  double loss(const Weights& weights, const Tokens& batch, const DrawnViews& drawn,
              const Masks& masks) const;

  Stale stale_tables(const Weights& weights, const Integers& hidden_users,
                     const Lists& drawn) const;
  // `corrections` has -log Q for each negative, and rules the other items out.
  double sampled_loss(const Weights& weights, const Stale& stale, const Dense& corrections,
                      const Tokens& batch, const DrawnViews& drawn, const Masks& masks) const;

  // Eq. 9-10, without the hyperedges of some users
  Dense item_table(const Weights& weights, const Integers& hidden_users = {}) const;
  // Eq. 5-7 for all items, the two views side by side
  Dense view_table(const Weights& weights, const DrawnViews& drawn) const;
  // The final scores after each of `histories`, whose newest events are the windows of `batch`.
  Dense scores(const Weights& weights, const Tokens& batch, const DrawnViews& drawn,
               const Lists& histories) const;

 private:
  Dense gat_layer(const Weights& weights, int layer, const Dense& own, const Dense& others,
                  const Lists& edges) const;
  Dense view(const Weights& weights, const Lists& drawn, const Integers& seeds) const;
  Dense views(const Weights& weights, const DrawnViews& drawn, const Integers& seeds) const;
  Dense paper_logits(const Weights& weights, const Dense& table, const Dense& token_views,
                     const Tokens& batch, const Masks* masks) const;
  Dense logits(const Weights& weights, const Dense& table, const Dense& token_views,
               const Tokens& batch, const Masks* masks) const;

  Recipe recipe_;
  int items_;
  Lists histories_;
  Dense item_graph_;
};

}  // namespace hyperclr::reference
