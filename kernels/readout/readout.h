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
// Both ways it is a tile op: see cpu.cpp and cuda.cu.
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
};

}  // namespace hyperclr
