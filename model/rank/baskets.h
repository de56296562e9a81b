// A log's baskets. Those that are most like one that is being filled vote for their other items.
#pragma once

#include "model/data/moments.h"
#include "model/data/sparse.h"

namespace hyperclr {

struct Baskets {
  Sparse items;                // of each, the newest basket first
  std::vector<float> weights;  // greater for newer and smaller ones
  Sparse of_item;              // the newest few hundred of each item's

  // Finds `of_item`.
  void index(int32_t item_count);
};

// The moments with two items or more. Only the newest of a large log are kept. `horizon` is how
// long the newest tenth of the events took.
Baskets find_baskets(const Histories& log, const Protocol& protocol, int32_t items, int64_t now,
                     int64_t horizon);

}  // namespace hyperclr
