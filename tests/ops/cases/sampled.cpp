#include <algorithm>
#include <cmath>

#include "tests/ops/inputs.h"
#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

struct KeyShape {
  int key_count;
  std::vector<std::pair<int, int>> lists;  // rows and width
};

void distinct(Trial& t, const KeyShape& shape) {
  Distinct op{.key_count = shape.key_count};
  Integers found;
  std::vector<std::pair<List<int>, Integers>> wanted;
  for (const auto& [rows, width] : shape.lists) {
    Integers keys = t.indices(rows * width, shape.key_count + 1);
    Integers numbers;
    for (int& key : keys) {
      --key;
      if (key >= 0 && std::ranges::count(found, key) == 0) found.push_back(key);
      numbers.push_back(key < 0 ? -1
                                : static_cast<int>(std::ranges::find(found, key) - found.begin()));
    }
    const List<int> renamed = t.blank<int>(rows, width), reach = t.blank<int>(1);
    op.lists.parts[op.lists.count++] = {{t.rows(rows), t.list(keys, width)}, renamed, reach};
    wanted.emplace_back(renamed, numbers);
    wanted.emplace_back(reach, Integers{count(found)});
  }
  const List<int> listed = t.blank<int>(count(found));
  op.distinct = listed;
  t.run(op);
  t.expect(listed, found);
  for (const auto& [list, values] : wanted) t.expect(list, values);
}

void add_to_rows(Trial& t, const Size& size) {
  const Integers named = distinct_indices(t, size.rows, 3 * size.rows);
  const Tensor x = t.input(size.rows, size.dim), table = t.total(3 * size.rows, size.dim);
  t.run(AddToRows{t.rows(size.rows), t.list(named), x, table});
  Dense added(table.rows, size.dim);
  for (int i = 0; i < size.rows; ++i) std::copy_n(x[i], size.dim, added[named[i]]);
  t.expect(table, added);
}

// Weighted by their offsets, the draws count each item once on average.
void draw_negatives(Trial& t) {
  constexpr int kSteps = 300;
  const Integers starts{0, 1, 2, 4, 9}, items{8, 3, 0, 5, 1, 2, 4, 6, 7};
  const int n = count(starts) - 1;
  const Strata strata{n, t.list(starts), t.list(items)};
  const List<int> drawn = t.blank<int>(n);
  const Tensor offsets = t.output(1, n);
  std::vector<double> shares(items.size());
  for (int number = 0; number < kSteps; ++number) {
    t.run(DrawSharedNegatives{t.rows(n), strata, t.one(Step{7, number}), drawn, offsets.data()});
    const Dense weights = t.read(offsets);
    for (int slot = 0; const int item : t.read<int>(drawn)) {
      shares.at(item) += std::exp(weights[0][slot++]) / kSteps;
    }
  }
  t.expect(offsets, reference::tabulate(1, n, [&](int, int slot) {
             return std::log(starts[slot + 1] - starts[slot]);
           }));
  Trial::require(
      std::ranges::all_of(shares, [](double share) { return std::abs(share - 1) < 0.35; }),
      "each item counts once");
}

struct HopShape {
  int items;
  int views;
  int fanout;
  int dim;
};

// Every fifth item of the graph has no neighbour.
void hop(Trial& t, const HopShape& shape) {
  constexpr int kCatalogue = 23;
  const auto [size, views, fanout, dim] = shape;
  const int n = size * views;
  Lists choices(kCatalogue);
  for (int item = 0; item < kCatalogue; ++item) {
    choices[item] = distinct_indices(t, item % 5 * 2, kCatalogue);
  }
  const Dense graph = t.random(kCatalogue, kCatalogue);
  const Integers items = t.indices(size, kCatalogue);
  const List<int> counts = t.blank<int>(2), own = t.blank<int>(n), own_sources = t.blank<int>(n);
  const List<int> neighbours = t.blank<int>(n, fanout), sources = t.blank<int>(n, fanout);
  const Tensor log_weights = t.output(n, fanout);
  t.run(DrawNeighbours{{t.capacity(n)},
                       {upload_graph(t, choices, graph), t.one(kStep), fanout},
                       views,
                       t.rows(size),
                       t.list(items),
                       counts,
                       own,
                       neighbours,
                       log_weights,
                       own_sources,
                       sources});

  Integers wanted_own, wanted_neighbours;
  Dense wanted_weights(n, fanout);
  for (int r = 0; r < n; ++r) {
    const int item = wanted_own.emplace_back(items[r / views]);
    const Random draws = kStep.draws(Draw::neighbours).with(2 * item + r % views);
    for (int slot = 0; slot < fanout; ++slot) {
      const Integers& others = choices[item];
      const int other = others.empty() ? item : others[draws.below(count(others), slot)];
      wanted_neighbours.push_back(other);
      wanted_weights[r][slot] = others.empty() ? 0 : graph[item][other];
    }
  }
  t.expect(counts, {n, n * (1 + fanout)});
  t.expect(own, wanted_own);
  t.expect(neighbours, wanted_neighbours);
  t.expect(log_weights, wanted_weights);

  const Tensor live = t.input(n, dim), table = t.input(kCatalogue, dim);
  const Tensor wide = t.output(n, (1 + fanout) * dim);
  t.run(ListSources{t.rows(n), live, table, neighbours, wide});
  Dense listed = t.read(wide);
  listed.rows *= 1 + fanout;
  listed.width = dim;
  Trial::require(gather(listed, t.read<int>(own_sources)).values == live.values,
                 "a row's own source is its live row");
  Trial::require(
      gather(listed, t.read<int>(sources)).values == gather(table, wanted_neighbours).values,
      "its neighbours' are rows of the table");
}

}  // namespace

Cases sampled_cases() {
  return {
      {"distinct/one_key", distinct, {1, {{9, 1}}}},
      {"distinct/many_repeats", distinct, {17, {{5, 1}, {60, 3}, {7, 2}}}},
      {"distinct/few_repeats", distinct, {100'000, {{40, 1}, {1, 1}, {90, 3}, {3, 1}, {70, 2}}}},
      {"add_to_rows/dim_136", add_to_rows, {19, 136}},
      {"negatives/draws", draw_negatives},
      {"hop/two_views", hop, {37, 2, 2, 24}},
      {"hop/one_view", hop, {3, 1, 8, 136}},
  };
}

}  // namespace hyperclr::op_tests
