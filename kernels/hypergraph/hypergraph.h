// Eq. 9-10. A hyperedge holds the items of a user or of a basket, and one round is P = D⁻¹ H B⁻¹
// Hᵀ.
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

// H, stored both ways.
struct Incidence {
  Segments items_of_edge;
  Segments edges_of_item;
  const int32_t* first_edges = nullptr;  // [users + 1]; without it, each user has one edge
};

// B⁻¹
struct ScaleEdges {
  Rows rows;
  Segments items_of_edge;
  float* edge_scales;

  HD void element(int32_t edge) const {
    edge_scales[edge] = 1.F / static_cast<float>(greater(items_of_edge.size(edge), 1));
  }
};

// Hides the edges of some users.
struct HideEdges {
  Rows rows;
  const int32_t* users;
  float* edge_scales;
  const int32_t* first_edges = nullptr;  // as in Incidence

  HD void element(int32_t i) const {
    const int32_t user = users[i];
    const int32_t first = first_edges != nullptr ? first_edges[user] : user;
    const int32_t end = first_edges != nullptr ? first_edges[user + 1] : user + 1;
    for (int32_t edge = first; edge < end; ++edge) relaxed_store(edge_scales[edge], 0.F);
  }
};

// D⁻¹, counting only the edges that are not hidden
struct ScaleItems {
  Rows rows;
  Segments edges_of_item;
  const float* edge_scales;
  float* item_scales;

  template <class Team>
  HD void row(Team team, int32_t item) const {
    const int64_t begin = edges_of_item.offsets[item];
    const int32_t degree = team.add_up(edges_of_item.size(item), [&](int32_t i) {
      return static_cast<int32_t>(edge_scales[edges_of_item.entries[begin + i]] > 0);
    });
    team.once([&] { item_scales[item] = 1.F / static_cast<float>(greater(degree, 1)); });
  }
};

// B⁻¹ and D⁻¹ of the hypergraph without the `hidden` users. A size or degree of 0 counts as 1.
struct HypergraphScales {
  Incidence incidence;
  Rows hidden_rows;
  const int32_t* hidden;  // may repeat
  float* edge_scales;
  float* item_scales;

  template <class Device>
  void compose(Device& device) const {
    const auto& [edges, items, first_edges] = incidence;
    device.run(ScaleEdges{edges.rows, edges, edge_scales});
    device.run(HideEdges{hidden_rows, hidden, edge_scales, first_edges});
    device.run(ScaleItems{items.rows, items, edge_scales, item_scales});
  }
};

// A GraphSum that a GPU hands to cuSPARSE. Its counts are its capacities, its entries are
// explicit, and each entry names one of the `sources` rows of x.
struct LibrarySegmentSum {
  GraphSum sum;
  int32_t sources;
};

// y = x + P x + ... + P^rounds x, by Horner's rule. With Pᵀ for P, it is its own backward.
struct HypergraphConvolution {
  Incidence incidence;
  const float* edge_scales;
  const float* item_scales;
  int32_t rounds;  // at least 1
  bool transposed;
  bool use_library;
  In x;
  Sink y;
  bool with_x = true;  // whether the first term is there
  Out room{};  // to work in, with a row for each edge; without it, the op takes scratch memory

  template <class Device>
  void compose(Device& device) const {
    const auto& [edges, items, first_edges] = incidence;
    const auto run = [&](const GraphSum& sum, Rows sources) {
      use_library ? device.run(LibrarySegmentSum{sum, sources.capacity}) : device.run(sum);
    };
    auto scratch = device.scratch();
    const Out at_edges = room ? room : scratch.matrix(edges.rows.capacity, x.width);
    const Out at_items =
        y.add && rounds > 1 ? scratch.matrix(items.rows.capacity, x.width) : y.matrix;
    const float* before = transposed ? item_scales : nullptr;
    const float* after = transposed ? nullptr : item_scales;
    for (int round = 1; round <= rounds; ++round) {
      run({edges, {round == 1 ? x : at_items, before}, {at_edges}, edge_scales}, items.rows);
      const bool last = round == rounds;
      run({items, {at_edges}, last ? y : Sink{at_items}, after, last && !with_x ? In{} : x},
          edges.rows);
    }
  }
};

}  // namespace hyperclr
