#include "tests/reference/recent.h"

#include <cmath>

#include "tests/reference/layers.h"

namespace hyperclr::reference {

Dense recent(const Dense& x, int count, const Integers& positions) {
  return tabulate(x.rows, count * x.width, [&](int n, int c) {
    const int age = c / x.width;
    return age <= positions[n] ? x[n - age][c % x.width] : 0;
  });
}

Dense mix_blocks(const Dense& blocks, const Dense& weights) {
  const int width = blocks.width / weights.width;
  return tabulate(blocks.rows, weights.rows * width, [&](int r, int c) {
    double total = 0;
    for (int k = 0; k < weights.width; ++k) {
      total += weights[c / width][k] * blocks[r][k * width + c % width];
    }
    return total;
  });
}

Dense block_max(const Dense& blocks, int count) {
  const int width = blocks.width / count;
  return tabulate(blocks.rows, width, [&](int r, int c) {
    double most = kRuledOut;
    for (int k = 0; k < count; ++k) most = std::fmax(most, blocks[r][k * width + c]);
    return most;
  });
}

Dense gated_mean(const Dense& blocks, const Dense& u, const Dense& w_item, const Dense& w_user,
                 const Integers& positions) {
  const int width = u.width;
  Dense y(u.rows, width);
  for (int n = 0; n < y.rows; ++n) {
    double total = 1e-12;
    for (int k = 0; k < w_user.rows && k <= positions[n]; ++k) {
      const double* x = &blocks[n][k * width];
      const double s = sigmoid(dot(x, w_item[0], width) + dot(u[n], w_user[k], width));
      total += s;
      for (int c = 0; c < width; ++c) y[n][c] += s * x[c];
    }
    for (int c = 0; c < width; ++c) y[n][c] /= total;
  }
  return y;
}

}  // namespace hyperclr::reference
