#include "tests/reference/graph.h"

#include <cmath>

#include "tests/reference/layers.h"

namespace hyperclr::reference {
namespace {

Dense scale_rows(const Dense& scales, const Dense& x) {
  return tabulate(x.rows, x.width, [&](int r, int c) { return scales[0][r] * x[r][c]; });
}

}  // namespace

Dense incidence(int items, const Lists& items_of_edge, const Integers& hidden) {
  Dense h(items, static_cast<int>(items_of_edge.size()));
  for (int edge = 0; edge < h.width; ++edge) {
    for (const int item : items_of_edge[edge]) h[item][edge] = 1;
  }
  for (const int edge : hidden) {
    for (const int item : items_of_edge[edge]) h[item][edge] = 0;
  }
  return h;
}

Dense inverse_degrees(const Dense& h) {
  const Dense degrees = transpose(product(h, Dense(h.width, 1, 1)));
  return map(degrees, [](double degree) { return 1 / std::fmax(degree, 1); });
}

Dense hypergraph_convolution(const Dense& h, const Dense& x, int rounds) {
  const Dense to_edges = scale_rows(inverse_degrees(transpose(h)), transpose(h));
  const Dense to_items = scale_rows(inverse_degrees(h), h);
  Dense layer = x;
  Dense total = x;
  for (int round = 0; round < rounds; ++round) {
    layer = product(to_items, product(to_edges, layer));
    total = total + layer;
  }
  return total;
}

Integers hops_from(const Integers& seeds, const Lists& drawn, int limit) {
  Integers hops(drawn.size(), limit + 1);
  Integers frontier = seeds;
  for (int hop = 0; hop <= limit; ++hop) {
    Integers next;
    for (const int node : frontier) {
      if (hops[node] <= hop) continue;
      hops[node] = hop;
      next.insert(next.end(), drawn[node].begin(), drawn[node].end());
    }
    frontier = next;
  }
  return hops;
}

Dense graph_attention(const Dense& queries, const Dense& keys, const Dense& values,
                      const Lists& neighbours, const Dense& bias) {
  const Dense alpha = softmax(tabulate(bias.rows, bias.width, [&](int i, int j) {
    return dot(queries[i], keys[neighbours[i][j]], keys.width) + bias[i][j];
  }));
  return tabulate(alpha.rows, values.width, [&](int i, int c) {
    double total = 0;
    for (int j = 0; j < alpha.width; ++j) total += alpha[i][j] * values[neighbours[i][j]][c];
    return total;
  });
}

}  // namespace hyperclr::reference
