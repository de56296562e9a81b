#include "tests/reference/item_graphs.h"

#include <cmath>

#include "tests/reference/graph.h"

namespace hyperclr::reference {
namespace {

Dense row_sums(const Dense& x) { return product(x, Dense(x.width, 1, 1)); }

Dense both_ways(const Dense& forward) { return forward + transpose(forward); }

Dense over_degrees(const Dense& closeness, const Lists& histories) {
  const Dense degrees = row_sums(incidence(closeness.rows, histories));
  return tabulate(closeness.rows, closeness.rows, [&](int i, int j) {
    return i == j || closeness[i][j] == 0 ? 0
                                          : 2 * closeness[i][j] / (degrees[i][0] + degrees[j][0]);
  });
}

}  // namespace

Dense forward_sums(int items, const Lists& histories, int window, int power) {
  Dense sums(items, items);
  for (const Integers& history : histories) {
    for (int later = 0; later < std::ssize(history); ++later) {
      for (int distance = 1; distance <= window && distance <= later; ++distance) {
        sums[history[later - distance]][history[later]] += std::pow(distance, power);
      }
    }
  }
  return sums;
}

Dense ifdg(int items, const Lists& histories, int window) {
  return over_degrees(both_ways(forward_sums(items, histories, window)), histories);
}

Dense mean_distance_ifdg(int items, const Lists& histories, int window) {
  const Dense count = both_ways(forward_sums(items, histories, window, 0));
  const Dense distance = both_ways(forward_sums(items, histories, window, 1));
  return over_degrees(count * map(distance, [](double sum) { return sum > 0 ? 1 / sum : 0; }),
                      histories);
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
