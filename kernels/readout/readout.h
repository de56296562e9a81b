// Eq. 15-16, made causal: a token reads only itself and the tokens before it in its window.
#pragma once

#include "kernels/batch/batch.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

// y_n = the mean of x_1 .. x_n
struct RunningMean {
  Rows rows;  // windows
  const int32_t* offsets;
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t window) const {
    const int32_t begin = offsets[window];
    team.each(x.width, [&](auto at) {
      auto sum = at.zero();
      for (int32_t n = begin; n < offsets[window + 1]; ++n) {
        sum = sum + at.load(x[n]);
        at.store(y[n], sum * (1.F / static_cast<float>(n - begin + 1)));
      }
    });
  }
};

// dx_t = Σ_{n ≥ t} dy_n / n
struct RunningMeanBackward {
  Rows rows;
  const int32_t* offsets;
  In dy;
  Sink dx;

  template <class Team>
  HD void row(Team team, int32_t window) const {
    const int32_t begin = offsets[window];
    team.each(dy.width, [&](auto at) {
      auto sum = at.zero();
      for (int32_t n = offsets[window + 1] - 1; n >= begin; --n) {
        sum = sum + at.load(dy[n]) * (1.F / static_cast<float>(n - begin + 1));
        put(at, dx[n], sum);
      }
    });
  }
};

// p_n = Σ_{t ≤ n} α_nt x_t,  α_nt = f·s_nt,  s_nt = σ(a_n + b_t)
// A CPU has a way of its own, in cpu.cpp.
struct Readout {
  static constexpr float kRange = 170;  // an a or b beyond ± this may count as that

  Rows rows;  // tokens
  Packing packing;
  In a;
  In b;
  const float* f;
  In x;
  Out p;
  // As wide as the longest window. A back end may keep α here; null if no backward pass follows.
  Out alphas;

  template <class At>
  HD auto s(At at, int32_t n, int32_t t) const {
    return sigmoid(at.load(a[n]) + at.load(b[t]));
  }

  template <class Team>
  HD void row(Team team, int32_t n) const {
    team.each(x.width, [&](auto at) { at.store(p[n], at.zero()); });
    for (int32_t t = packing.begin(n); t <= n; ++t) {
      const float alpha = team.sum(x.width, [&](auto at) { return at.load(f) * s(at, n, t); });
      team.each(x.width, [&](auto at) { at.store(p[n], at.load(p[n]) + alpha * at.load(x[t])); });
    }
  }
};

// With dα_nt = dp_n·x_t and g_nt = dα_nt f ⊙ s_nt ⊙ (1 - s_nt), token i gathers its two roles:
//   as n:  da_n = Σ_t g_nt,  df_n = Σ_t dα_nt s_nt  (the sum of df's rows is f's gradient)
//   as t:  db_t = Σ_n g_nt,  dx_t = Σ_n α_nt dp_n
// The sigmoids are computed again rather than stored.
struct ReadoutBackward {
  Rows rows;
  Readout forward;
  In dp;
  Sink da;
  Sink db;
  Sink dx;
  Out df;

  template <class Team>
  HD void row(Team team, int32_t i) const {
    const int width = dp.width;
    const auto add = [](auto at, float* to, auto value) { at.store(to, at.load(to) + value); };
    team.each(width, [&](auto at) {
      put(at, da[i], at.zero());
      put(at, db[i], at.zero());
      put(at, dx[i], at.zero());
      at.store(df[i], at.zero());
    });
    for (int32_t t = forward.packing.begin(i); t <= i; ++t) {
      const float dalpha = dot(team, dp[i], forward.x[t], width);
      team.each(width, [&](auto at) {
        const auto s = forward.s(at, i, t);
        add(at, da.matrix[i], dalpha * at.load(forward.f) * s * (1.F - s));
        add(at, df[i], dalpha * s);
      });
    }
    for (int32_t n = i; n < forward.packing.end(i); ++n) {
      const float dalpha = dot(team, dp[n], forward.x[i], width);
      const float alpha = team.sum(width, [&](auto at) {
        const auto s = forward.s(at, n, i);
        add(at, db.matrix[i], dalpha * at.load(forward.f) * s * (1.F - s));
        return at.load(forward.f) * s;
      });
      team.each(width, [&](auto at) { add(at, dx.matrix[i], alpha * at.load(dp[n])); });
    }
  }
};

}  // namespace hyperclr
