// Ops that treat each number on its own, and the pieces that other ops fuse in.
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

// Up to three copies in one launch. In each row they run in order.
struct Copies {
  static constexpr int kMost = 3;

  Rows rows;  // no fewer than any part's
  Copy parts[kMost];

  template <class Team>
  HD void row(Team team, int32_t r) const {
    for (const Copy& part : parts) {
      if (r < part.rows.size()) part.row(team, r);
      team.sync();
    }
  }
};

// Braces that leave out some parts crash GCC 12 in a template.
inline Copies only(const Copy& copy) { return {copy.rows, {copy, {}, {}}}; }

template <class V>
struct Sloped {
  V value;
  V slope;
};

// The tanh form. y = x s,  s = σ(a x + b x³),  y' = s + x s (1 - s) (a + 3 b x²)
template <class V>
HD Sloped<V> gelu(V x) {
  constexpr float kA = 1.5957691216F;  // 2 √(2/π)
  constexpr float kB = kA * 0.044715F;
  const V s = sigmoid(x * (kA + kB * x * x));
  return {x * s, s + x * s * (1.F - s) * (kA + 3 * kB * x * x)};
}

// y = f(x) and, where a backward pass will want them, slopes = f'(x).
struct Activation {
  enum Function { kNone, kTanh, kGelu, kRelu, kSigmoid, kElu };

  Function function = kNone;
  Out slopes = {};  // optional

  template <class At, class V>
  HD V operator()(At at, int32_t r, V x) const {
    if (function == kNone) return x;
    const auto with_slope = [&](V y, V slope) {
      if (slopes) at.store(slopes[r], slope);
      return y;
    };
    if (function == kTanh) {
      const V y = tanh_of(x);
      return with_slope(y, 1.F - y * y);
    }
    if (function == kRelu) return with_slope(x * is_positive(x), is_positive(x));
    if (function == kElu) {
      const V above = x * is_positive(x);
      const V below = exp_minus_one(x - above);
      return with_slope(above + below, below + 1.F);
    }
    if (function == kSigmoid) {
      const V y = sigmoid(x);
      return with_slope(y, y * (1.F - y));
    }
    const Sloped<V> y = gelu(x);
    return with_slope(y.value, y.slope);
  }
};

// y may be x.
struct Activate {
  Rows rows;
  Activation activation;
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(x.width, [&](auto at) { at.store(y[r], activation(at, r, at.load(x[r]))); });
  }
};

// The factor that dropout gives to element `index` of a stream: 0, or 1 / (1 - rate).
HD float dropout_factor(Random stream, uint32_t index, float rate) {
  const float kept = 1 / (1 - rate);
  return stream.uniform(index) < rate ? 0.F : kept;
}

// x ⊙ mask. The mask is drawn again rather than stored, so this is its own backward.
struct Dropout {
  const Random* draws = nullptr;  // [rows]; read only if rate > 0
  uint32_t site = 0;              // tells apart the dropouts of one step
  float rate = 0;

  template <class At, class V>
  HD V operator()(At at, int32_t r, V x) const {
    if (rate == 0) return x;
    const Random stream = draws[r].with(site);
    return x * at.make([&](int column) { return dropout_factor(stream, column, rate); });
  }
};

// y[r] = factors[r] x[r]. With dy for x, this is its own backward.
struct ScaleRows {
  Rows rows;
  const float* factors;
  In x;
  Sink y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(x.width, [&](auto at) { put(at, y[r], factors[r] * at.load(x[r])); });
  }
};

// y = dropout(x ⊙ factor). With dy for x, this is its own backward.
struct Multiply {
  Rows rows;
  In x;
  In factor;  // optional
  Sink y;
  Dropout dropout = {};

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(x.width, [&](auto at) {
      put(at, y[r], dropout(at, r, factor ? at.load(x[r]) * at.load(factor[r]) : at.load(x[r])));
    });
  }
};

// y = xᵀ, for a matrix of weights
struct Transpose {
  Rows rows;  // y's
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.spread(y.width, [&](int32_t c) { y[r][c] = x[c][r]; });
  }
};

}  // namespace hyperclr
