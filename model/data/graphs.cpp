#include "model/data/graphs.h"

#include <algorithm>
#include <cmath>
#include <future>

#include "model/data/baseline_graphs.h"
#include "model/data/closeness.h"
#include "model/networks/models.h"

namespace hyperclr {
namespace {

struct Entry {
  int32_t column;
  float value;
};

Sparse distinct_items(const Histories& histories) {
  Sparse sets;
  for (int32_t user = 0; user < histories.users(); ++user) {
    const auto history = histories.of(user);
    const auto start = sets.columns.insert(sets.columns.end(), history.begin(), history.end());
    std::sort(start, sets.columns.end());
    sets.columns.erase(std::unique(start, sets.columns.end()), sets.columns.end());
    sets.offsets.push_back(std::ssize(sets.columns));
  }
  return sets;
}

void append_rows(Sparse& matrix, const Sparse& rows) {
  const int64_t before = matrix.offsets.back();
  for (int32_t r = 1; r <= rows.rows(); ++r) matrix.offsets.push_back(before + rows.offsets[r]);
  matrix.columns.insert(matrix.columns.end(), rows.columns.begin(), rows.columns.end());
  matrix.values.insert(matrix.values.end(), rows.values.begin(), rows.values.end());
}

// Appends the strongest of `entries` as a row, in column order, and empties it.
void append_strongest(Sparse& matrix, std::vector<Entry>& entries, size_t most) {
  if (entries.size() > most) {
    std::ranges::nth_element(entries, entries.begin() + static_cast<int64_t>(most), {},
                             [](Entry entry) { return std::pair(-entry.value, entry.column); });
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

struct Degree {
  double users;
  double fourth_root;
};

// The IFDG's and the prior's rows for items first .. end - 1.
Graphs item_rows(const ItemEvents& events, const std::vector<Degree>& degrees, int64_t first,
                 int64_t end, const Settings& settings) {
  constexpr double kBackwardShare = 0.5;
  const size_t most = settings.graph_max_neighbours;
  const ModelKind::Needs needs = model_of(settings).needs;
  const bool by_mean = settings.graph_weights == "mean_distance";
  Graphs graphs;
  Closeness closeness(events, settings.graph_window);
  std::vector<Entry> edges;
  std::vector<Entry> followers;
  for (auto i = static_cast<int32_t>(first); i < end; ++i) {
    double total = 0;
    const auto near = closeness.gather(i);
    if (near.size() <= most) std::ranges::sort(near);  // once, rather than once a graph
    for (const int32_t j : near) {
      const Closeness::Sums& sums = closeness.to(j);
      const double a = sums.after + kBackwardShare * sums.before;
      total += a;
      if (needs.prior) followers.push_back({j, static_cast<float>(a / degrees[j].fourth_root)});
      const double close = by_mean ? sums.pairs / sums.distance : sums.after + sums.before;
      const double weight = 2 * close / (degrees[i].users + degrees[j].users);
      if (needs.ifdg && j != i) edges.push_back({j, static_cast<float>(weight)});
    }
    for (Entry& follower : followers) follower.value /= static_cast<float>(total);
    append_strongest(graphs.prior, followers, most);
    append_strongest(graphs.ifdg, edges, most);
  }
  const bool weighted = settings.graph_weights != "none";
  for (float& weight : graphs.ifdg.values) weight = weighted ? std::log(weight) : 0;
  return graphs;
}

// F + Fᵀ + I, with every entry
Sparse symmetric_closeness(const ItemEvents& events, int32_t window) {
  Sparse matrix;
  Closeness closeness(events, window);
  std::vector<Entry> row;
  for (int32_t i = 0; i < events.items(); ++i) {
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
                         const Settings& settings) {
  const ModelKind::Needs needs = model_of(settings).needs;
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
  Graphs graphs;
  if (needs.incidence || needs.ifdg || needs.prior) {
    graphs.items_of_user = distinct_items(training);
    graphs.users_of_item = transposed(graphs.items_of_user, items);
  }
  add_baseline_graphs(graphs, training, items, settings);
  if (!needs.ifdg && !needs.prior) {
    graphs.prior.offsets.resize(items + 1);
    return graphs;
  }
  const ItemEvents events(training, items);
  std::vector<Degree> degrees(items);
  for (int32_t item = 0; item < items; ++item) {
    const auto users = static_cast<double>(graphs.users_of_item.row(item).size());
    degrees[item] = {users, std::sqrt(std::sqrt(users))};
  }

  // Items are numbered by a hash, so equal runs of them are about equal work.
  std::vector<std::future<Graphs>> parts(threads);
  for (int64_t part = 0; part < threads; ++part) {
    parts[part] = std::async(part == 0 ? std::launch::deferred : std::launch::async, [&, part] {
      return item_rows(events, degrees, items * part / threads, items * (part + 1) / threads,
                       settings);
    });
  }
  for (auto& part : parts) {
    const Graphs rows = part.get();
    append_rows(graphs.prior, rows.prior);
    append_rows(graphs.ifdg, rows.ifdg);
  }
  return graphs;
}

}  // namespace hyperclr
