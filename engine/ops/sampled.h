// Ops for a step whose cost follows its batch, whatever the size of the catalogue.
#pragma once

#include "engine/ops/batch.h"
#include "engine/ops/graph.h"

namespace hyperclr {

// `rows` are distinct. Their gradient stays with them, for the caller to take.
NamedRows read_rows(Tape& tape, In table, Indices rows);
// Adds that gradient to the same rows of `totals`.
void collect_gradient(const NamedRows& read, Out totals, int32_t total_rows);

struct Negatives {
  Indices items;
  const float* offsets;
};

Negatives draw_negatives(const Batch& batch);

// One hop from some items, with a row for each item and view.
struct Hop {
  Edges by_item;    // for a table of all items
  Edges by_source;  // for what hop_sources() gives
  Rows sources;
};

Hop draw_hop(Tape& tape, const ItemGraph& graph, Indices items, int32_t views, int32_t fanout);

// Each of the hop's `own` rows, followed by its neighbours' rows of `table`, which gets no
// gradient.
Tensor hop_sources(const Tensor& own, In table, const Hop& hop);

// A step's own catalogue, and its batch and hop with the items renumbered as rows of that.
struct LocalBatch {
  Indices items;       // distinct: the negatives, the batch's inputs and targets, the neighbours
  Indices candidates;  // the first of those, without the neighbours
  Batch batch;
  Edges hop;
};

LocalBatch localize(const Batch& batch, const Negatives& negatives, int32_t items,
                    const Hop& hop = {});

}  // namespace hyperclr
