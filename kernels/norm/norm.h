// Layer norm and scaling to a fixed length.
#pragma once

#include "kernels/elementwise/elementwise.h"

namespace hyperclr {

// y = after(gain ⊙ u + bias),  u = (s - mean s) r,  r = 1 / √(var s + ε),  s = before(x) + residual
struct LayerNorm {
  static constexpr float kEpsilon = 1e-8F;

  Rows rows;
  In x;
  In residual;  // optional
  const float* gain;
  const float* bias;
  Out y;
  Out unit;        // u, for the backward pass
  float* inverse;  // r, likewise
  Dropout before = {};
  Dropout after = {};

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float share = 1.F / static_cast<float>(x.width);
    const float mean = share * team.sum(x.width, [&](auto at) {
      const auto kept = before(at, r, at.load(x[r]));
      const auto s = residual ? kept + at.load(residual[r]) : kept;
      at.store(unit[r], s);
      return s;
    });
    const float variance = share * team.sum(x.width, [&](auto at) {
      const auto centred = at.load(unit[r]) - mean;
      return centred * centred;
    });
    const float scale = 1 / sqrtf(variance + kEpsilon);
    team.each(x.width, [&](auto at) {
      const auto u = (at.load(unit[r]) - mean) * scale;
      at.store(unit[r], u);
      at.store(y[r], after(at, r, at.load(gain) * u + at.load(bias)));
    });
    team.once([&] { inverse[r] = scale; });
  }
};

// ds = r (g - mean g - u mean(g ⊙ u)),  g = gain ⊙ after(dy). That replaces dy, from which the
// gain's and the bias's gradients are ColumnSums.
struct LayerNormBackward {
  Rows rows;
  LayerNorm forward;
  Out dy;
  Sink dx;
  Sink dresidual;  // optional

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float share = 1.F / static_cast<float>(dy.width);
    const float* unit = forward.unit[r];
    team.each(forward.after.rate > 0 ? dy.width : 0,
              [&](auto at) { at.store(dy[r], forward.after(at, r, at.load(dy[r]))); });
    const auto g = [&](auto at) { return at.load(forward.gain) * at.load(dy[r]); };
    const float mean = share * team.sum(dy.width, g);
    const float along = share * team.sum(dy.width, [&](auto at) { return g(at) * at.load(unit); });
    team.each(dy.width, [&](auto at) {
      const auto ds = forward.inverse[r] * (g(at) - mean - along * at.load(unit));
      put(at, dx[r], forward.before(at, r, ds));
      if (dresidual) put(at, dresidual[r], ds);
    });
  }
};

// y = length r x,  r = 1 / √(x·x + ε)
struct Normalize {
  static constexpr float kEpsilon = 1e-12F;

  Rows rows;
  In x;
  float length;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float scale = length / sqrtf(dot(team, x[r], x[r], x.width) + kEpsilon);
    team.each(x.width, [&](auto at) { at.store(y[r], scale * at.load(x[r])); });
  }
};

// dx = length r (dy - r² (x·dy) x)
struct NormalizeBackward {
  Rows rows;
  In x;
  float length;
  In dy;
  Sink dx;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float square = dot(team, x[r], x[r], x.width) + Normalize::kEpsilon;
    const float along = dot(team, x[r], dy[r], x.width) / square;
    const float scale = length / sqrtf(square);
    team.each(x.width,
              [&](auto at) { put(at, dx[r], scale * (at.load(dy[r]) - along * at.load(x[r]))); });
  }
};

}  // namespace hyperclr
