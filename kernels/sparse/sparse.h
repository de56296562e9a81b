// Ops on a constant sparse matrix with a value for each entry.
#pragma once

#include "kernels/batch/batch.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

struct SparseMatrix {
  Segments rows;  // their entries are columns, ascending
  const float* values;

  HD float at(int32_t row, int32_t column) const {
    const int64_t begin = rows.offsets[row];
    const int32_t size = rows.size(row);
    const int32_t place = first_at_least(rows.entries + begin, size, column);
    return place < size && rows.entries[begin + place] == column ? values[begin + place] : 0.F;
  }
};

// The term of entry e is values[e] x[columns[e]].
struct SparseTerms {
  In x;
  const int32_t* columns;
  const float* values;

  template <class At>
  HD typename At::Value of(At at, int32_t /*segment*/, int64_t entry) const {
    return values[entry] * at.load(x[columns[entry]]);
  }
  template <class At>
  HD void prefetch(At at, int64_t entry) const {
    at.prefetch(x[columns[entry]]);
  }
};

using SumSparseTerms = SumOverSegments<SparseTerms, int64_t>;

// y = A x. With Aᵀ for A, it is its own backward.
struct SparseProduct {
  SparseMatrix a;
  In x;
  Sink y;

  template <class Device>
  void compose(Device& device) const {
    Segments places = a.rows;
    places.entries = nullptr;
    device.run(SumSparseTerms{places, {x, a.rows.entries, a.values}, y});
  }
};

// The part of an item graph A that lies within each window, times a gain for that window:
//
//   y[n][k] = g_w A[items[n]][items[n - k]],  g_w = s_w / (1 + |s_w|),  s_w = keys[w]·z
//
// It is 0 where n - k lies before the window, or either item is negative.
struct Subgraph {
  Rows rows;  // tokens
  Packing packing;
  const int32_t* items;
  SparseMatrix a;
  In keys;  // a row for each window
  const float* z;
  Out links;  // y without the gain; kept for the backward pass
  Out y;

  template <class Team>
  HD float score(Team team, int32_t window) const {
    return dot(team, keys[window], z, keys.width);
  }

  template <class Team>
  HD void row(Team team, int32_t n) const {
    const float s = score(team, packing.window_of[n]);
    const float gain = s / (1 + fabsf(s));
    const int32_t reach = items[n] < 0 ? 0 : n - packing.begin(n) + 1;
    team.spread(y.width, [&](int32_t k) {
      const float link = k < reach && items[n - k] >= 0 ? a.at(items[n], items[n - k]) : 0.F;
      links[n][k] = link;
      y[n][k] = gain * link;
    });
  }
};

// ds_w = Σ_{n in w} dy[n]·links[n] / (1 + |s_w|)²,  dkeys[w] = ds_w z,  dz = Σ_w ds_w keys[w]
struct SubgraphBackward {
  Rows rows;  // windows
  Subgraph forward;
  In dy;
  Sink dkeys;
  Out dz;  // each window's term

  template <class Team>
  HD void row(Team team, int32_t w) const {
    float dgain = 0;
    for (int32_t n = forward.packing.offsets[w]; n < forward.packing.offsets[w + 1]; ++n) {
      dgain += dot(team, dy[n], forward.links[n], dy.width);
    }
    const float divisor = 1 + fabsf(forward.score(team, w));
    const float ds = dgain / (divisor * divisor);
    team.each(dz.width, [&](auto at) {
      put(at, dkeys[w], ds * at.load(forward.z));
      at.store(dz[w], ds * at.load(forward.keys[w]));
    });
  }
};

}  // namespace hyperclr
