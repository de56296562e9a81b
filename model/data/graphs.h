// The graphs that the training events give.
#pragma once

#include "model/data/log.h"
#include "model/data/sparse.h"
#include "model/settings/settings.h"

namespace hyperclr {

// With F_ij = Σ 1 / distance over the times that j follows i within `graph.window` events, and D_i
// the number of users who touched i. Each row of the last two keeps its strongest entries.
// graph.weights=mean_distance puts 1 / the mean distance of i and j in the place of F_ij + F_ji.
struct Graphs {
  int32_t items = 0;
  Sparse items_of_user;  // Hᵀ
  Sparse users_of_item;  // H
  Sparse ifdg;           // log w_ij,  w_ij = 2 (F_ij + F_ji) / (D_i + D_j),  j ≠ i
  Sparse prior;          // A_ij / Σ_k A_ik × D_j^-¼,  A_ij = F_ij + F_ji / 2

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

// Builds those that the model needs. The prior always has a row for each item, if only an empty
// one. The number of threads changes no bit.
Graphs build_graphs(const Histories& training, int32_t items, const Settings& settings,
                    int threads = 1);

// The same in two parts. No step reads the prior, so a run saves its memory until it scores.
Graphs build_all_but_prior(const Histories& training, int32_t items, const Settings& settings,
                           int threads);
Sparse build_prior(const Histories& training, int32_t items, const Settings& settings, int threads);

}  // namespace hyperclr
