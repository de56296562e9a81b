#include "model/data/graphs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/portable.h"
#include "model/data/baseline_graphs.h"
#include "model/data/closeness.h"
#include "model/data/moments.h"
#include "model/data/row_builder.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

struct Entry {
  int32_t column;
  float value;  // positive, so its bits are in its order

  uint64_t weakness() const { return uint64_t{~std::bit_cast<uint32_t>(value)} << 32 | column; }
};

Sparse distinct_items(const Histories& histories) {
  Sparse sets;
  sets.offsets.reserve(histories.offsets.size());
  sets.columns.reserve(histories.items.size());
  for (int32_t user = 0; user < histories.users(); ++user) {
    if (user % 4096 == 0) stop_if_asked();
    const auto history = histories.of(user);
    const auto start = sets.columns.insert(sets.columns.end(), history.begin(), history.end());
    std::sort(start, sets.columns.end());
    sets.columns.erase(std::unique(start, sets.columns.end()), sets.columns.end());
    sets.offsets.push_back(std::ssize(sets.columns));
  }
  return sets;
}

// Appends the strongest of `entries` as a row, in column order, and empties it.
void append_strongest(Sparse& matrix, std::vector<Entry>& entries, size_t most) {
  if (entries.size() > most) {
    std::ranges::nth_element(entries, entries.begin() + static_cast<int64_t>(most), {},
                             [](Entry entry) { return entry.weakness(); });
    entries.resize(most);
  }
  if (!std::ranges::is_sorted(entries, {}, &Entry::column))
    std::ranges::sort(entries, {}, &Entry::column);
  for (const auto [column, value] : entries) {
    matrix.columns.push_back(column);
    matrix.values.push_back(value);
  }
  matrix.offsets.push_back(std::ssize(matrix.columns));
  entries.clear();
}

// D. It is read at random, so it is kept small.
std::vector<int32_t> degrees_of(const ItemEvents& events) {
  std::vector<int32_t> degrees(events.items());
  for (int32_t item = 0; item < events.items(); ++item) {
    for (int64_t e = events.offsets[item]; e < events.offsets[item + 1]; ++e) {
      if (e == events.offsets[item] || events.events[e].user != events.events[e - 1].user)
        ++degrees[item];
    }
  }
  return degrees;
}

// The IFDG's rows for items first .. end - 1.
Sparse item_rows(Closeness& closeness, const std::vector<int32_t>& degrees, int64_t first,
                 int64_t end, const Settings& settings) {
  const size_t most = settings.graph_max_neighbours;
  const bool by_mean = settings.graph_weights == Settings::EdgeWeights::mean_distance;
  Sparse rows;
  std::vector<Entry> edges;
  for (auto i = static_cast<int32_t>(first); i < end; ++i) {
    const auto near = closeness.gather(i);
    for (const int32_t j : near) prefetch(&degrees[j]);
    for (const int32_t j : near) {
      const Closeness::Sums& sums = closeness.to(j);
      const double close = by_mean ? sums.pairs / sums.distance : sums.after + sums.before;
      const double weight = 2 * close / (static_cast<double>(degrees[i]) + degrees[j]);
      if (j != i) edges.push_back({j, static_cast<float>(weight)});
    }
    append_strongest(rows, edges, most);
  }
  const bool weighted = settings.graph_weights != Settings::EdgeWeights::none;
  for (float& weight : rows.values) weight = weighted ? std::log(weight) : 0;
  return rows;
}

Sparse item_graph(const Histories& training, int32_t items, const Settings& settings, int threads) {
  const ItemEvents events(training, items);
  const std::vector<int32_t> degrees = degrees_of(events);
  std::vector<Closeness> closeness(threads, {events, settings.graph_window});
  return build_rows<Sparse>(items, threads, [&](int thread, int64_t first, int64_t end) {
    return item_rows(closeness[thread], degrees, first, end, settings);
  });
}

// A hyperedge for each moment. Returns each user's first, and then their number.
std::vector<int32_t> baskets_as_edges(const Histories& training, Sparse& edges) {
  Histories moments;
  moments.items = training.items;
  std::vector<int32_t> first_edges{0};
  std::vector<int64_t> starts;
  for (int32_t user = 0; user < training.users(); ++user) {
    Protocol{.by_moments = true}.find_steps(training, training.offsets[user],
                                            training.offsets[user + 1], starts);
    moments.offsets.insert(moments.offsets.end(), starts.begin() + 1, starts.end());
    first_edges.push_back(moments.users());
  }
  edges = distinct_items(moments);
  return first_edges;
}

// F + Fᵀ + I, with every entry
Sparse symmetric_closeness(const ItemEvents& events, int32_t window) {
  Sparse matrix;
  Closeness closeness(events, window);
  std::vector<Entry> row;
  for (int32_t i = 0; i < events.items(); ++i) {
    if (i % 64 == 0) stop_if_asked();
    row.push_back({i, 1});
    for (const int32_t j : closeness.gather(i)) {
      const Closeness::Sums& sums = closeness.to(j);
      (j == i ? row.front() : row.emplace_back(Entry{j, 0})).value +=
          static_cast<float>(sums.after + sums.before);
    }
    append_strongest(matrix, row, row.size());
  }
  return matrix;
}

void add_baseline_graphs(Graphs& graphs, const Histories& training, int32_t items,
                         const Settings& settings, ModelKind::Needs needs) {
  if (needs.incidence_weights) normalize_symmetrically(graphs.items_of_user, graphs.users_of_item);
  if (needs.popularity) graphs.popularity = log_popularity(training, items);
  if (needs.transitions) {
    graphs.transitions =
        scaled_by_degrees(symmetric_closeness(ItemEvents(training, items), settings.graph_window));
  }
  if (!needs.periods) return;
  graphs.period_starts = period_starts(training, settings.hypergraph_periods);
  graphs.periods.resize(settings.hypergraph_periods);
  for (int32_t period = 0; auto& [items_of_user, users_of_item] : graphs.periods) {
    items_of_user = distinct_items(events_in_period(training, graphs.period_starts, period++));
    users_of_item = transposed(items_of_user, items);
  }
}

}  // namespace

Graphs build_graphs(const Histories& training, int32_t items, const Settings& settings,
                    int threads) {
  const ModelKind::Needs needs = model_of(settings).needs;
  Graphs graphs{.items = items};
  if (needs.ifdg) graphs.ifdg = item_graph(training, items, settings, threads);
  if (needs.incidence) {
    if (settings.hypergraph_edges == Settings::Hyperedges::baskets) {
      graphs.first_edges = baskets_as_edges(training, graphs.items_of_user);
    } else {
      graphs.items_of_user = distinct_items(training);
    }
    graphs.users_of_item = transposed(graphs.items_of_user, items);
  }
  add_baseline_graphs(graphs, training, items, settings, needs);
  return graphs;
}

}  // namespace hyperclr
