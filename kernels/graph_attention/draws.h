// Draws two views of the item graph around a list of seed items.
//
// Node 2i + v is item i in view v. Nodes are listed by their hops from the seeds, then by number,
// so the rows that a layer needs are a prefix of those of the layer before it.
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/common/step.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

inline constexpr int32_t kViews = 2;

// A sparse item-to-item matrix.
struct ItemGraph {
  int32_t items;
  const int64_t* offsets;
  const int32_t* neighbours;
  const float* values;

  HD int32_t degree(int32_t item) const {
    return static_cast<int32_t>(offsets[item + 1] - offsets[item]);
  }

  // A row is seldom in the cache. Asking for it early halves a CPU's time in the ops that read it.
  template <class T>
  HD void look_ahead(int32_t item, const T* of_edge) const {
    constexpr int32_t kLine = 16;
    const int64_t end = lesser(offsets[item + 1], offsets[item] + 8 * kLine);
    for (int64_t edge = offsets[item]; edge < end; edge += kLine) prefetch(of_edge + edge);
  }

  // y[j] += weight × the value of the edge from `item` to j. No row repeats a column.
  template <class Team>
  HD void add_row(Team team, int32_t item, const float* of_edge, float weight, float* y) const {
    const int64_t begin = offsets[item];
    team.spread(degree(item),
                [&](int32_t i) { y[neighbours[begin + i]] += weight * of_edge[begin + i]; });
    team.sync();
  }
};

struct NeighbourDraw {
  ItemGraph graph;  // its values are log weights
  const Step* step;
  int32_t fanout;

  HD Random stream(int32_t node) const { return step->draws(Draw::neighbours).with(node); }

  // A uniform edge of the item, or -1 if it has none.
  HD int64_t edge(Random draws, int32_t item, int32_t slot) const {
    const int32_t degree = graph.degree(item);
    return degree == 0 ? -1 : graph.offsets[item] + draws.below(degree, slot);
  }
};

// y[i] = first + step i
struct FillIntegers {
  Rows rows;
  int32_t first;
  int32_t step;
  int32_t* y;

  HD void element(int32_t i) const { y[i] = first + step * i; }
};

struct MarkSeeds {
  Rows rows;
  const int32_t* seeds;
  int32_t* hop_of;

  HD void element(int32_t i) const {
    for (int view = 0; view < kViews; ++view) relaxed_store(hop_of[kViews * seeds[i] + view], 0);
  }
};

// Marks the new nodes that are drawn by those `hop` hops out.
struct ExpandFrontier {
  Rows rows;  // all nodes
  NeighbourDraw draw;
  int32_t hop;
  int32_t* hop_of;

  HD void element(int32_t node) const {
    const int32_t later = lesser(node + 64, rows.size() - 1);
    if (relaxed_load(hop_of[later]) == hop)
      draw.graph.look_ahead(later / kViews, draw.graph.neighbours);
    if (relaxed_load(hop_of[node]) != hop) return;
    const Random draws = draw.stream(node);
    for (int slot = 0; slot < draw.fanout; ++slot) {
      const int64_t edge = draw.edge(draws, node / kViews, slot);
      if (edge < 0) return;
      int32_t& reached = hop_of[kViews * draw.graph.neighbours[edge] + node % kViews];
      if (relaxed_load(reached) > hop) relaxed_store(reached, hop + 1);
    }
  }
};

struct InvertOrder {
  Rows rows;
  const int32_t* order;
  int32_t* place;

  HD void element(int32_t i) const { place[order[i]] = i; }
};

// One row for each listed node: its item and its drawn edges.
struct DrawnEdges {
  int32_t* items;                   // [rows]
  Matrix<int32_t> neighbour_items;  // [rows × fanout]
  Matrix<int32_t> neighbour_rows;   // the same nodes, as places in the list
  Out log_weights;
};

struct ListEdges {
  Rows rows;
  NeighbourDraw draw;
  int32_t depth;
  const int32_t* nodes;
  const int32_t* hop_of;
  const int32_t* row_of;
  DrawnEdges edges;

  HD void element(int32_t r) const {
    const int32_t node = nodes[r];
    const int32_t item = node / kViews;
    const Random draws = draw.stream(node);
    const int32_t later = nodes[lesser(r + 8, rows.size() - 1)];
    draw.graph.look_ahead(later / kViews, draw.graph.neighbours);
    draw.graph.look_ahead(later / kViews, draw.graph.values);
    edges.items[r] = item;
    for (int slot = 0; slot < draw.fanout; ++slot) {
      const int64_t edge = hop_of[node] < depth ? draw.edge(draws, item, slot) : -1;
      const int32_t other = edge < 0 ? item : draw.graph.neighbours[edge];
      edges.neighbour_items[r][slot] = other;
      edges.neighbour_rows[r][slot] = row_of[kViews * other + node % kViews];
      edges.log_weights[r][slot] = edge < 0 ? 0 : draw.graph.values[edge];
    }
  }
};

// A seed's two nodes are neighbours in the list, so the first rows also form a table of pairs.
struct PlaceSeeds {
  Rows rows;
  const int32_t* seeds;
  const int32_t* row_of;
  const int32_t* reach;
  int32_t* pair_of_seed;
  int32_t* pair_count;

  HD void element(int32_t i) const {
    if (i == 0) *pair_count = reach[1] / kViews;
    pair_of_seed[i] = row_of[kViews * seeds[i]] / kViews;
  }
};

// Lists the nodes within `hops` of the seeds. Each draws `fanout` edges with replacement; one that
// has no neighbour, or lies `depth` hops out, gets loops to itself instead.
struct DrawViews {
  NeighbourDraw draw;
  Rows seed_rows;        // at least one
  const int32_t* seeds;  // may repeat
  int32_t hops;
  int32_t depth;
  int32_t row_capacity;
  int32_t* reach;  // [hops + 3]; reach[h + 1] is the number of nodes within h hops
  DrawnEdges edges;
  int32_t* pair_of_seed;  // [seeds] the seed's rank among the distinct seeds
  int32_t* pair_count;    // the number of distinct seeds

  template <class Device>
  void compose(Device& device) const {
    auto scratch = device.scratch();
    const Rows all{kViews * draw.graph.items};
    auto* hop_of = scratch.template take<int32_t>(all.capacity);
    auto* nodes = scratch.template take<int32_t>(all.capacity);
    auto* row_of = scratch.template take<int32_t>(all.capacity);
    device.run(FillIntegers{all, hops + 1, 0, hop_of});
    device.run(MarkSeeds{seed_rows, seeds, hop_of});
    for (int hop = 0; hop < hops; ++hop) device.run(ExpandFrontier{all, draw, hop, hop_of});
    device.run(Group{all, {hop_of, 1}, hops + 2, reach, nodes});
    device.run(InvertOrder{all, nodes, row_of});
    const Rows listed{row_capacity, reach + hops + 1};
    device.run(ListEdges{listed, draw, depth, nodes, hop_of, row_of, edges});
    device.run(PlaceSeeds{seed_rows, seeds, row_of, reach, pair_of_seed, pair_count});
  }
};

}  // namespace hyperclr
