// Eq. 17. A row of z holds several views side by side, each as wide as the preference p.
#pragma once

#include "kernels/common/math.h"
#include "kernels/common/matrix.h"

namespace hyperclr {

// q_v = g_v z_v,  g_v = σ(z_v·w_view + p·w_user)
struct Gate {
  Rows rows;
  In z;
  In p;
  const float* w_view;
  const float* w_user;
  Out q;
  const int32_t* user_rows = nullptr;  // if given, each row's own row of a dense w_user

  HD const float* user_weights(int32_t r) const {
    return user_rows != nullptr ? w_user + int64_t{user_rows[r]} * p.width : w_user;
  }

  template <class Team>
  HD float opening(Team team, const float* view, int32_t r) const {
    const float score = team.sum(p.width, [&](auto at) {
      return at.load(view) * at.load(w_view) + at.load(p[r]) * at.load(user_weights(r));
    });
    return 1 / (1 + expf(-score));
  }

  template <class Team>
  HD void row(Team team, int32_t r) const {
    for (int start = 0; start < z.width; start += p.width) {
      const float g = opening(team, z[r] + start, r);
      team.each(p.width, [&](auto at) { at.store(q[r] + start, g * at.load(z[r] + start)); });
    }
  }
};

// With ds_v = (dq_v·z_v) g_v (1 - g_v):  dz_v = g_v dq_v + ds_v w_view,  dp = Σ ds_v w_user.
// The weights' gradients are sums of the rows Σ ds_v z_v and Σ ds_v p.
struct GateBackward {
  Rows rows;
  Gate forward;
  In dq;
  Sink dz;
  Sink dp;
  Out dw_view;
  Out dw_user;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int width = forward.p.width;
    float total = 0;
    for (int start = 0; start < dq.width; start += width) {
      const float* view = forward.z[r] + start;
      const float g = forward.opening(team, view, r);
      const float ds = dot(team, dq[r] + start, view, width) * g * (1 - g);
      total += ds;
      team.each(width, [&](auto at) {
        put(at, dz.columns(start, width)[r],
            g * at.load(dq[r] + start) + ds * at.load(forward.w_view));
        put(at, Sink::Row{dw_view[r], start > 0}, ds * at.load(view));
      });
    }
    team.each(width, [&](auto at) {
      put(at, dp[r], total * at.load(forward.user_weights(r)));
      at.store(dw_user[r], total * at.load(forward.p[r]));
    });
  }
};

}  // namespace hyperclr
