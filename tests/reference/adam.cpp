#include "tests/reference/adam.h"

#include <cmath>

namespace hyperclr::reference {

void Adam::step(const Dense& gradients) {
  ++steps;
  means = 0.9 * means + 0.1 * gradients;
  variances = 0.999 * variances + 0.001 * gradients * gradients;
  weights = tabulate(weights.rows, weights.width, [&](int r, int c) {
    const double mean = means[r][c] / (1 - std::pow(0.9, steps));
    const double variance = variances[r][c] / (1 - std::pow(0.999, steps));
    return weights[r][c] - paces[r][c] * learning_rate * mean / (std::sqrt(variance) + 1e-8);
  });
  weight_sums = average_decay * weight_sums + (1 - average_decay) * weights;
}

Dense Adam::averages() const { return 1 / (1 - std::pow(average_decay, steps)) * weight_sums; }

}  // namespace hyperclr::reference
