// Graph attention that goes one hop from its items. What lies further comes from a table.
#pragma once

#include "kernels/graph_attention/draws.h"

namespace hyperclr {

// Row views × i + v is items[i] in view v. It draws as ListEdges does.
struct DrawNeighbours {
  Rows rows;  // the capacity, so that the counts are written even when there is no item
  NeighbourDraw draw;
  int32_t views;
  Rows item_rows;
  const int32_t* items;
  int32_t* counts;  // of rows, and of their sources
  int32_t* own;
  Matrix<int32_t> neighbours;
  Out log_weights;
  // The same edges, as rows of what ListSources writes:
  int32_t* own_sources;
  Matrix<int32_t> neighbour_sources;

  HD Random stream(int32_t r) const { return draw.stream(kViews * items[r / views] + r % views); }

  // An edge is seldom in a CPU's cache, and drawing it twice costs less than the wait.
  static constexpr int32_t kAhead = 16;
  HD void look_ahead(int32_t r) const {
    for (int slot = 0; slot < draw.fanout; ++slot) {
      const int64_t edge = greater<int64_t>(draw.edge(stream(r), items[r / views], slot), 0);
      prefetch(draw.graph.neighbours + edge);
      prefetch(draw.graph.values + edge);
    }
  }

  HD void element(int32_t r) const {
    const int32_t count = views * item_rows.size();
    if (r == 0) counts[0] = count, counts[1] = count * (1 + draw.fanout);
    if (r >= count) return;
    look_ahead(lesser(r + kAhead, count - 1));
    const int32_t item = items[r / views];
    const Random draws = stream(r);
    own[r] = item;
    own_sources[r] = r * (1 + draw.fanout);
    for (int slot = 0; slot < draw.fanout; ++slot) {
      const int64_t edge = draw.edge(draws, item, slot);
      neighbours[r][slot] = edge < 0 ? item : draw.graph.neighbours[edge];
      log_weights[r][slot] = edge < 0 ? 0 : draw.graph.values[edge];
      neighbour_sources[r][slot] = own_sources[r] + 1 + slot;
    }
  }
};

// y[r] = own[r], table[neighbours[r][0]], table[neighbours[r][1]], ... side by side
struct ListSources {
  Rows rows;
  In own;
  In table;
  Matrix<const int32_t> neighbours;
  Out y;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int32_t* later = neighbours[lesser(r + 4, rows.size() - 1)];
    team.each(own.width, [&](auto at) { at.store(y[r], at.load(own[r])); });
    for (int slot = 0; slot < neighbours.width; ++slot) {
      team.prefetch(table[later[slot]], own.width);
      team.each(own.width, [&](auto at) {
        at.store(y[r] + (1 + slot) * own.width, at.load(table[neighbours[r][slot]]));
      });
    }
  }
};

}  // namespace hyperclr
