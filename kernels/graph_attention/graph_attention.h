// Eq. 5-7 on a fixed number of drawn neighbours a row.
#pragma once

#include "kernels/segments/segments.h"

namespace hyperclr {

// y_i = Σ_j α_ij value_j,  α_i = softmax_j(query_i·key_j + bias_ij),  j over neighbours[i].
// A key is the tanh of a value, and query_i is the key of own[i].
struct GraphAttention {
  Rows rows;  // destinations
  const int32_t* own;
  Matrix<const int32_t> neighbours;
  In bias;
  In keys;  // a row for each source
  In values;
  Out alpha;  // dense; kept for the backward pass
  Out y;

  // Neighbours lie anywhere in memory. Asking early cuts a CPU's backward pass by a third.
  template <class Team>
  HD void look_ahead(Team team, int32_t i, int j) const {
    const int32_t later = neighbours[lesser(i + 2, rows.size() - 1)][j];
    team.prefetch(keys[later], keys.width);
    team.prefetch(values[later], values.width);
  }

  template <class Team>
  HD void row(Team team, int32_t i) const {
    const int32_t* others = neighbours[i];
    const int fanout = neighbours.width;
    float* a = alpha[i];
    float top = kLowest;
    for (int j = 0; j < fanout; ++j) {
      const float score = dot(team, keys[own[i]], keys[others[j]], keys.width) + bias[i][j];
      top = greater(top, score);
      look_ahead(team, i, j);
      team.once([&] { a[j] = score; });
    }
    team.sync();
    const float total = team.add_up(fanout, [&](int j) { return a[j] = expf(a[j] - top); });
    team.spread(fanout, [&](int j) { a[j] /= total; });
    team.sync();
    team.each(values.width, [&](auto at) {
      auto sum = at.zero();
      for (int j = 0; j < fanout; ++j) sum = sum + a[j] * at.load(values[others[j]]);
      at.store(y[i], sum);
    });
  }
};

// dscore_ij = α_ij (dy_i·value_j - dy_i·y_i),  dquery_i = Σ_j dscore_ij key_j
struct GraphAttentionByDestination {
  Rows rows;
  GraphAttention forward;
  In dy;
  Out dscores;  // dense
  Out dqueries;

  template <class Team>
  HD void row(Team team, int32_t i) const {
    const int32_t* others = forward.neighbours[i];
    const int fanout = forward.neighbours.width;
    const float mean = dot(team, dy[i], forward.y[i], dy.width);
    for (int j = 0; j < fanout; ++j) {
      forward.look_ahead(team, i, j);
      const float dalpha = dot(team, dy[i], forward.values[others[j]], dy.width);
      team.once([&] { dscores[i][j] = forward.alpha[i][j] * (dalpha - mean); });
    }
    team.sync();
    team.each(forward.keys.width, [&](auto at) {
      auto sum = at.zero();
      for (int j = 0; j < fanout; ++j) sum = sum + dscores[i][j] * at.load(forward.keys[others[j]]);
      at.store(dqueries[i], sum);
    });
  }
};

// Then by source, with the edges as entries, and an extra one from each destination to its own row:
//   dvalue_j = Σ_i α_ij dy_i + (1 - key_j²) ⊙ (Σ_i dscore_ij query_i + Σ_{own[i] = j} dquery_i)
struct EdgeGradients {
  GraphAttentionByDestination op;

  HD int32_t first_extra() const { return op.rows.capacity * op.forward.neighbours.width; }

  template <class At>
  HD typename At::Value of(At at, int32_t j, int32_t edge) const {
    const GraphAttention& forward = op.forward;
    const auto key = at.load(forward.keys[j]);
    const auto slope = 1.F - key * key;
    if (edge >= first_extra()) return slope * at.load(op.dqueries[edge - first_extra()]);
    const int32_t i = edge / forward.neighbours.width;
    return forward.alpha.data[edge] * at.load(op.dy[i]) +
           slope * (op.dscores.data[edge] * at.load(forward.keys[forward.own[i]]));
  }
  template <class At>
  HD void prefetch(At at, int32_t edge) const {
    if (edge >= first_extra()) return;
    const int32_t i = edge / op.forward.neighbours.width;
    at.prefetch(op.dy[i]);
    at.prefetch(op.forward.keys[op.forward.own[i]]);
  }
};

using GraphAttentionBySource = SumOverSegments<EdgeGradients>;

struct GraphAttentionBackward {
  GraphAttentionByDestination by_destination;
  Rows sources;
  Sink dvalues;

  template <class Device>
  void compose(Device& device) const {
    const GraphAttention& forward = by_destination.forward;
    auto scratch = device.scratch();
    device.run(by_destination);
    device.run(GraphAttentionBySource{
        group_entries(device, scratch, forward.rows, forward.neighbours, sources, forward.own),
        {by_destination},
        dvalues});
  }
};

}  // namespace hyperclr
