// Ops that treat each number on its own.
#pragma once

#include "kernels/common/math.h"
#include "kernels/common/matrix.h"
#include "kernels/common/random.h"

namespace hyperclr {

// y = scale x for the `filled` rows that x has, and 0 for any further rows.
// With strided matrices this is also concatenation, splitting, addition and their gradients.
struct Copy {
  Rows rows;
  In x;
  Sink y;
  float scale = 1;
  Rows filled = rows;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    if (r < filled.size()) {
      team.each(x.width, [&](auto at) { put(at, y[r], scale * at.load(x[r])); });
    } else if (!y.add) {
      team.each(x.width, [&](auto at) { put(at, y[r], at.zero()); });
    }
  }
};

// y = 2 σ(2x) - 1,  y' = 1 - y²
struct Tanh {
  template <class V>
  HD static V value(V x) {
    return 2.F * sigmoid(2.F * x) - 1.F;
  }
  template <class V>
  HD static V slope(V x) {
    const V y = value(x);
    return 1.F - y * y;
  }
};

// GELU's tanh form. y = x s,  s = σ(a x + b x³),  y' = s + x s (1 - s) (a + 3 b x²)
struct Gelu {
  static constexpr float kA = 1.5957691216F;  // 2 √(2/π)
  static constexpr float kB = kA * 0.044715F;

  template <class V>
  HD static V value(V x) {
    return x * sigmoid(x * (kA + kB * x * x));
  }
  template <class V>
  HD static V slope(V x) {
    const V s = sigmoid(x * (kA + kB * x * x));
    return s + x * s * (1.F - s) * (kA + 3 * kB * x * x);
  }
};

template <class Function>
struct Activate {
  Rows rows;
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(x.width, [&](auto at) { at.store(y[r], Function::value(at.load(x[r]))); });
  }
};

template <class Function>
struct ActivateBackward {
  Rows rows;
  In x;
  In dy;
  Sink dx;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(x.width,
              [&](auto at) { put(at, dx[r], at.load(dy[r]) * Function::slope(at.load(x[r]))); });
  }
};

// The factor that dropout gives to element `index` of a stream: 0, or 1 / (1 - rate).
HD float dropout_factor(Random stream, uint32_t index, float rate) {
  const float kept = 1 / (1 - rate);
  return stream.uniform(index) < rate ? 0.F : kept;
}

// y = x ⊙ mask. The mask is drawn again rather than stored, so this is its own backward.
struct Dropout {
  Rows rows;
  const Random* draws;  // [rows]
  uint32_t site;        // tells apart the dropouts of one step
  float rate;
  In x;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const Random stream = draws[r].with(site);
    team.each(x.width, [&](auto at) {
      const auto mask = at.make([&](int column) { return dropout_factor(stream, column, rate); });
      put(at, y[r], mask * at.load(x[r]));
    });
  }
};

}  // namespace hyperclr
