// Eq. 5-7 on a fixed number of drawn neighbours a row.
#pragma once

#include "kernels/segments/segments.h"

namespace hyperclr {

// y_i = Σ_j α_ij value_j,  α_i = softmax_j(query_i·key_j + bias_ij),  j over neighbours[i]
struct GraphAttention {
  Rows rows;  // destinations
  Matrix<const int32_t> neighbours;
  In bias;
  In queries;  // a row for each destination
  In keys;     // a row for each source
  In values;
  Out alpha;  // kept for the backward pass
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
      const float score = dot(team, queries[i], keys[others[j]], keys.width) + bias[i][j];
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
  Out dscores;
  Sink dqueries;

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
      put(at, dqueries[i], sum);
    });
  }
};

// Then by source: dkey_j = Σ_i dscore_ij query_i,  dvalue_j = Σ_i α_ij dy_i
struct GraphAttentionBackward {
  GraphAttention forward;
  Rows sources;
  In dy;
  Sink dqueries;
  Sink dkeys;
  Sink dvalues;

  template <class Device>
  void compose(Device& device) const {
    const int32_t fanout = forward.neighbours.width;
    auto scratch = device.scratch();
    const Out dscores = scratch.matrix(forward.rows.capacity, fanout);
    device.run(GraphAttentionByDestination{forward.rows, forward, dy, dscores, dqueries});
    const Segments into = group_entries(device, scratch, forward.rows, forward.neighbours, sources);
    device.run(SegmentSum{into, {forward.queries, dscores.data, fanout}, dkeys});
    device.run(SegmentSum{into, {dy, forward.alpha.data, fanout}, dvalues});
  }
};

}  // namespace hyperclr
