#include "tests/reference/item_graphs.h"

#include <cmath>

#include "tests/reference/graph.h"

namespace hyperclr::reference {
namespace {

// Σ 1 / distance over the times that the column's item follows the row's.
Dense forward_sums(int items, const Lists& histories, int window) {
  Dense sums(items, items);
  for (const Integers& history : histories) {
    for (int later = 0; later < std::ssize(history); ++later) {
      for (int distance = 1; distance <= window && distance <= later; ++distance) {
        sums[history[later - distance]][history[later]] += 1. / distance;
      }
    }
  }
  return sums;
}

Dense row_sums(const Dense& x) { return product(x, Dense(x.width, 1, 1)); }

}  // namespace

Dense ifdg(int items, const Lists& histories, int window) {
  const Dense forward = forward_sums(items, histories, window);
  const Dense degrees = row_sums(incidence(items, histories));
  return tabulate(items, items, [&](int i, int j) {
    const double closeness = forward[i][j] + forward[j][i];
    return i == j || closeness == 0 ? 0 : 2 * closeness / (degrees[i][0] + degrees[j][0]);
  });
}

Dense prior(int items, const Lists& histories, int window) {
  const Dense forward = forward_sums(items, histories, window);
  const Dense a = forward + 0.5 * transpose(forward);
  const Dense totals = row_sums(a);
  const Dense degrees = row_sums(incidence(items, histories));
  return tabulate(items, items, [&](int i, int j) {
    return a[i][j] == 0 ? 0 : a[i][j] / totals[i][0] * std::pow(degrees[j][0], -0.25);
  });
}

Dense strongest(const Dense& weights, int most) {
  constexpr double kRounding = 1e-12;
  return tabulate(weights.rows, weights.width, [&](int i, int j) {
    int ahead = 0;
    for (int k = 0; k < weights.width; ++k) {
      const double lead = weights[i][k] - weights[i][j];
      if (std::abs(lead) < kRounding ? k < j : lead > 0) ++ahead;
    }
    return ahead < most ? weights[i][j] : 0;
  });
}

Lists neighbours(const Dense& weights) {
  Lists lists(weights.rows);
  for (int i = 0; i < weights.rows; ++i) {
    for (int j = 0; j < weights.width; ++j) {
      if (weights[i][j] != 0) lists[i].push_back(j);
    }
  }
  return lists;
}

}  // namespace hyperclr::reference
