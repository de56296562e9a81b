// The graphs that the training events give.
#pragma once

#include "model/data/log.h"
#include "model/data/sparse.h"
#include "model/settings/settings.h"

namespace hyperclr {

// With F_ij = Σ 1 / distance over the times that j follows i within `graph.window` events, and D_i
// the number of users who touched i. Each row of the IFDG keeps its strongest entries.
// graph.weights=mean_distance puts 1 / the mean distance of i and j in the place of F_ij + F_ji.
struct Graphs {
  int32_t items = 0;
  Sparse items_of_user;  // Hᵀ
  Sparse users_of_item;  // H
  Sparse ifdg;           // log w_ij,  w_ij = 2 (F_ij + F_ji) / (D_i + D_j),  j ≠ i
  // Only if the hyperedges are baskets, which then take the users' place above: each user's first.
  std::vector<int32_t> first_edges;

  // Only baselines need the rest; see baseline_graphs.h.
  struct Period {
    Sparse items_of_user;
    Sparse users_of_item;
  };
  Sparse popularity;
  Sparse transitions;  // F + Fᵀ + I, scaled by degrees
  std::vector<float> period_starts;
  std::vector<Period> periods;
};

// Builds those that the model needs. The number of threads changes no bit.
Graphs build_graphs(const Histories& training, int32_t items, const Settings& settings,
                    int threads = 1);

}  // namespace hyperclr
