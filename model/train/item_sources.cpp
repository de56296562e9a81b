#include "model/train/item_sources.h"

#include "engine/ops/loss.h"
#include "engine/ops/processes.h"
#include "model/networks/graph_views.h"

namespace hyperclr {
namespace {

bool hides_seen(const Settings& settings) {
  return settings.loss_hide_seen && settings.filter_seen;
}

}  // namespace

Tensor AllItems::convolved(const Tensor& items) {
  return hypergraph_convolution(items, graphs_.hypergraph(settings_, batch_.all_users));
}

// If the depth cuts the layers short, an item's views depend on all the batch's other items.
Tensor AllItems::views(const GraphViews& layers, const Tensor& items) {
  if (settings_.gat_depth >= settings_.gat_layers) {
    return layers(items, graphs_.ifdg(), batch_.items);
  }
  return share_of(layers(items, graphs_.ifdg(), batch_.all_items), batch_.items.rows);
}

void AllItems::predict_next(const Tensor& queries, const Tensor& candidates) {
  if (settings_.loss == Settings::Loss::binary) {
    binary_next_item_loss(queries, candidates, batch_, settings_.precision);
  } else {
    next_item_loss(queries, candidates, batch_, hides_seen(settings_), settings_.precision);
  }
}

ListedItems::ListedItems(const Batch& batch, const Settings& settings, const DeviceGraphs& graphs,
                         const StaleTables& stale)
    : settings_(settings),
      stale_(stale),
      catalogue_size_(graphs.ifdg().items),
      negatives_(draw_negatives(batch)),
      hop_(draw_hop(*batch.tape, graphs.ifdg(), batch.items, kViews, settings.sampled_fanout)),
      local_(localize(batch, negatives_, catalogue_size_, hop_)) {}

Tensor ListedItems::rows_of(const Parameter& table) {
  Tape& tape = *batch().tape;
  embeddings_ = read_rows(tape, tape[table].value, local_.items);
  return embeddings_.rows;
}

Tensor ListedItems::convolved(const Tensor& items) {
  if (settings_.hypergraph_layers == 0) return sum(local_.candidates.rows, {items});
  convolutions_ = read_rows(*items.tape, stale_.convolutions(), local_.candidates);
  return sum(local_.candidates.rows, {items, convolutions_.rows});
}

Tensor ListedItems::views(const GraphViews& layers, const Tensor& items) {
  return layers.within_hop(items, local_.hop, hop_, stale_.view_layers(), batch().items.rows);
}

void ListedItems::predict_next(const Tensor& queries, const Tensor& candidates) {
  sampled_next_item_loss(queries, candidates, negatives_, batch(), hides_seen(settings_),
                         settings_.precision);
}

NamedRows ListedItems::finish() {
  const NamedRows embeddings = merge_over_processes(embeddings_, catalogue_size_);
  if (convolutions_.numbers != nullptr) {
    collect_gradient(merge_over_processes(convolutions_, catalogue_size_),
                     stale_.collected_gradient(), catalogue_size_);
  }
  return embeddings;
}

}  // namespace hyperclr
