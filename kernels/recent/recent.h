// For models that read a fixed number of events. Recent lays a token's newest inputs side by side
// in one row, as blocks x_0, x_1, ..., and the other ops each reduce such a row.
#pragma once

#include "kernels/batch/batch.h"
#include "kernels/common/math.h"

namespace hyperclr {

// Block k of y_n is x_{n-k}, or zero if that lies before the window.
struct Recent {
  Rows rows;  // tokens
  Packing packing;
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t n) const {
    const int32_t begin = packing.begin(n);
    for (int32_t t = n, left = 0; left < y.width; --t, left += x.width) {
      team.each(x.width,
                [&](auto at) { at.store(y[n] + left, t >= begin ? at.load(x[t]) : at.zero()); });
    }
  }
};

struct RecentBackward {
  Rows rows;
  Packing packing;
  In dy;
  Sink dx;

  template <class Team>
  HD void row(Team team, int32_t t) const {
    const int width = dx.matrix.width;
    const int32_t end = packing.end(t);
    team.each(width, [&](auto at) {
      auto sum = at.zero();
      for (int32_t n = t, left = 0; n < end && left < dy.width; ++n, left += width) {
        sum = sum + at.load(dy[n] + left);
      }
      put(at, dx[t], sum);
    });
  }
};

// y = Σ_k x_k, or max_k x_k
struct Pool {
  enum Kind { kSum, kMax };

  Rows rows;
  Kind kind;
  In x;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(y.width, [&](auto at) {
      auto pooled = at.load(x[r]);
      for (int left = y.width; left < x.width; left += y.width) {
        const auto block = at.load(x[r] + left);
        pooled = kind == kSum ? pooled + block : max(pooled, block);
      }
      at.store(y[r], pooled);
    });
  }
};

// A maximum's gradient goes to the first block that reaches it.
struct PoolBackward {
  Rows rows;
  Pool forward;
  In dy;
  Sink dx;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    team.each(dy.width, [&](auto at) {
      auto unspent = at.load(dy[r]);
      for (int left = 0; left < forward.x.width; left += dy.width) {
        auto share = unspent;
        if (forward.kind == Pool::kMax) {
          unspent = unspent * is_positive(at.load(forward.y[r]) - at.load(forward.x[r] + left));
          share = share - unspent;
        }
        put(at, dx.columns(left, dy.width)[r], share);
      }
    });
  }
};

// Block j of y is Σ_k w_jk x_k.
struct MixBlocks {
  Rows rows;
  int32_t width;  // of a block
  In x;
  const float* w;  // [y's blocks × x's blocks]
  Out y;

  HD int inputs() const { return x.width / width; }
  HD int outputs() const { return y.width / width; }

  // Σ_i weights[i stride] × block i
  template <class At>
  HD auto combine(At at, const float* blocks, int count, const float* weights, int stride) const {
    auto sum = at.zero();
    for (int i = 0; i < count; ++i, blocks += width, weights += stride) {
      sum = sum + *weights * at.load(blocks);
    }
    return sum;
  }

  template <class Team>
  HD void row(Team team, int32_t r) const {
    for (int j = 0; j < outputs(); ++j) {
      team.each(width, [&](auto at) {
        at.store(y.columns(j * width, width)[r], combine(at, x[r], inputs(), &w[j * inputs()], 1));
      });
    }
  }
};

// dx_k = Σ_j w_jk dy_j,  dw_jk = dy_j·x_k  (the sum of dw's rows is w's gradient)
struct MixBlocksBackward {
  Rows rows;
  MixBlocks forward;
  In dy;
  Sink dx;
  Out dw;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int width = forward.width;
    const int inputs = forward.inputs();
    const int outputs = forward.outputs();
    for (int k = 0; k < inputs; ++k) {
      team.each(width, [&](auto at) {
        put(at, dx.columns(k * width, width)[r],
            forward.combine(at, dy[r], outputs, &forward.w[k], inputs));
      });
      for (int j = 0; j < outputs; ++j) {
        const float slope = dot(team, &dy[r][j * width], &forward.x[r][k * width], width);
        team.once([&] { dw[r][j * inputs + k] = slope; });
      }
    }
  }
};

// y = Σ_k s_k x_k / Σ_k s_k,  s_k = σ(x_k·w_item + u·w_user_k), over the blocks that hold an event
struct GatedMean {
  static constexpr float kEpsilon = 1e-12F;  // for a row whose gates are all shut

  Rows rows;  // tokens
  const int32_t* positions;
  In x;
  In u;
  const float* w_item;
  const float* w_user;  // in blocks, like a row of x
  Out y;
  float* totals;  // Σ_k s_k, for the backward pass

  // s_k, for the block that starts at column `left`
  template <class Team>
  HD float opening(Team team, int32_t r, int left) const {
    if (left > positions[r] * y.width) return 0;
    const float score = team.sum(y.width, [&](auto at) {
      return at.load(x[r] + left) * at.load(w_item) + at.load(u[r]) * at.load(w_user + left);
    });
    return 1 / (1 + expf(-score));
  }

  template <class Team>
  HD void row(Team team, int32_t r) const {
    float total = kEpsilon;
    for (int left = 0; left < x.width; left += y.width) {
      const float s = opening(team, r, left);
      total += s;
      team.each(y.width,
                [&](auto at) { put(at, Sink::Row{y[r], left > 0}, s * at.load(x[r] + left)); });
    }
    team.each(y.width, [&](auto at) { at.store(y[r], (1 / total) * at.load(y[r])); });
    team.once([&] { totals[r] = total; });
  }
};

// With p_k = s_k / Σ s and g_k = p_k (1 - s_k) dy·(x_k - y):
//   dx_k = p_k dy + g_k w_item,  du = Σ_k g_k w_user_k,  dw_item = Σ_k g_k x_k,  dw_user_k = g_k u
// The sums of the rows of dw_item and dw_user are the weights' gradients.
struct GatedMeanBackward {
  Rows rows;
  GatedMean forward;
  In dy;
  Sink dx;
  Sink du;
  Out dw_item;
  Out dw_user;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int width = dy.width;
    for (int left = 0; left < forward.x.width; left += width) {
      const float* x = forward.x[r] + left;
      const float s = forward.opening(team, r, left);
      const float p = s / forward.totals[r];
      const float g = p * (1 - s) * team.sum(width, [&](auto at) {
        return at.load(dy[r]) * (at.load(x) - at.load(forward.y[r]));
      });
      team.each(width, [&](auto at) {
        put(at, dx.columns(left, width)[r], p * at.load(dy[r]) + g * at.load(forward.w_item));
        put(at, Sink::Row{du.matrix[r], du.add || left > 0}, g * at.load(forward.w_user + left));
        put(at, Sink::Row{dw_item[r], left > 0}, g * at.load(x));
        at.store(dw_user[r] + left, g * at.load(forward.u[r]));
      });
    }
  }
};

}  // namespace hyperclr
