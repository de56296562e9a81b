// Eq. 5-7: two random views of each item's neighbourhood, side by side in one row.
#pragma once

#include "engine/ops/dense.h"
#include "engine/ops/sampled.h"
#include "model/settings/settings.h"

namespace hyperclr {

class GraphViews {
 public:
  GraphViews(Parameters& parameters, const Settings& settings);

  // A row for each of `items`, from the `embeddings` of the whole catalogue.
  Tensor operator()(const Tensor& embeddings, const ItemGraph& graph, Indices items) const;
  // The same for every item, on a tape for inference. It takes half the memory.
  Tensor of_all(const Tensor& embeddings, const ItemGraph& graph) const;

  // The same within one hop. `first` is that hop, as rows of `embeddings`. Later layers read the
  // neighbours' rows from the `stale` tables.
  Tensor within_hop(const Tensor& embeddings, const Edges& first, const Hop& hop,
                    std::span<const Out> stale, Rows items) const;

  // What each layer but the last gives for every item, in one view.
  int32_t stale_table_count() const { return std::max(shape_.layers - 1, 0); }
  void refresh(Tensor h, const ItemGraph& graph, std::span<const Out> stale) const;

 private:
  Tensor attend(int32_t layer, const Tensor& sources, const Edges& edges) const;
  Tensor aggregate(const Tensor& values, const Edges& edges) const;
  Tensor sum_up_to(int32_t layer, const Tensor& embeddings, const Edges& edges, Out output) const;
  Tensor output_of(std::vector<Tensor> layers, Rows rows, Rows pairs) const;

  ViewShape shape_;
  bool elu_;
  bool last_only_;
  std::vector<Linear> layers_;
};

}  // namespace hyperclr
