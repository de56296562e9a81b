#include "model/data/graphs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/common/portable.h"
#include "model/base/parallel.h"
#include "model/data/baseline_graphs.h"
#include "model/data/closeness.h"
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

// The IFDG's and the prior's rows for items first .. end - 1.
Graphs item_rows(Closeness& closeness, const std::vector<int32_t>& degrees, int64_t first,
                 int64_t end, const Settings& settings, ModelKind::Needs needs) {
  constexpr double kBackwardShare = 0.5;
  const size_t most = settings.graph_max_neighbours;
  const bool by_mean = settings.graph_weights == Settings::EdgeWeights::mean_distance;
  Graphs graphs;
  std::vector<Entry> edges;
  std::vector<Entry> followers;
  for (auto i = static_cast<int32_t>(first); i < end; ++i) {
    double total = 0;
    const auto near = closeness.gather(i);
    for (const int32_t j : near) prefetch(&degrees[j]);
    if (near.size() <= most) std::ranges::sort(near);  // once, rather than once a graph
    for (const int32_t j : near) {
      const Closeness::Sums& sums = closeness.to(j);
      const double a = sums.after + kBackwardShare * sums.before;
      const double degree = degrees[j];
      total += a;
      if (needs.prior)
        followers.push_back({j, static_cast<float>(a / std::sqrt(std::sqrt(degree)))});
      const double close = by_mean ? sums.pairs / sums.distance : sums.after + sums.before;
      const double weight = 2 * close / (degrees[i] + degree);
      if (needs.ifdg && j != i) edges.push_back({j, static_cast<float>(weight)});
    }
    for (Entry& follower : followers) follower.value /= static_cast<float>(total);
    append_strongest(graphs.prior, followers, most);
    append_strongest(graphs.ifdg, edges, most);
  }
  const bool weighted = settings.graph_weights != Settings::EdgeWeights::none;
  for (float& weight : graphs.ifdg.values) weight = weighted ? std::log(weight) : 0;
  return graphs;
}

// Items are numbered by a hash, so the rows so far tell how large the whole will be.
void make_room(Sparse& matrix, int32_t rows) {
  constexpr double kSpare = 1.1;
  const double share = static_cast<double>(matrix.rows()) / rows;
  const auto entries =
      static_cast<size_t>(kSpare * static_cast<double>(matrix.offsets.back()) / share);
  matrix.offsets.reserve(rows + size_t{1});
  matrix.columns.reserve(entries);
  matrix.values.reserve(entries);
}

// The rows are built in waves, so only a small part of them is ever held twice.
void add_item_graphs(Graphs& graphs, const Histories& training, int32_t items,
                     const Settings& settings, ModelKind::Needs needs, int threads) {
  constexpr int64_t kWaves = 16;
  constexpr int64_t kItemsATask = 64;
  const ItemEvents events(training, items);
  const std::vector<int32_t> degrees = degrees_of(events);
  std::vector<Closeness> closeness(threads, {events, settings.graph_window});
  const int64_t wave = std::max(ceil_div<int64_t>(items, kWaves), 16 * threads * kItemsATask);
  for (int64_t first = 0; first < items; first += wave) {
    const int64_t end = std::min<int64_t>(first + wave, items);
    std::vector<Graphs> parts(ceil_div(end - first, kItemsATask));
    share_out(std::ssize(parts), threads, [&](int thread, int64_t part) {
      const int64_t from = first + part * kItemsATask;
      parts[part] = item_rows(closeness[thread], degrees, from, std::min(from + kItemsATask, end),
                              settings, needs);
    });
    for (Sparse Graphs::* graph : {&Graphs::prior, &Graphs::ifdg}) {
      for (const Graphs& part : parts) append_rows(graphs.*graph, part.*graph);
      if (first == 0 && end < items) make_room(graphs.*graph, items);
    }
  }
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

Graphs build(const Histories& training, int32_t items, const Settings& settings,
             ModelKind::Needs needs, int threads) {
  Graphs graphs{.items = items};
  if (needs.ifdg || needs.prior) add_item_graphs(graphs, training, items, settings, needs, threads);
  graphs.prior.offsets.resize(items + 1);
  if (needs.incidence) {
    graphs.items_of_user = distinct_items(training);
    graphs.users_of_item = transposed(graphs.items_of_user, items);
  }
  add_baseline_graphs(graphs, training, items, settings, needs);
  return graphs;
}

}  // namespace

Graphs build_graphs(const Histories& training, int32_t items, const Settings& settings,
                    int threads) {
  return build(training, items, settings, model_of(settings).needs, threads);
}

Graphs build_all_but_prior(const Histories& training, int32_t items, const Settings& settings,
                           int threads) {
  ModelKind::Needs needs = model_of(settings).needs;
  needs.prior = false;
  return build(training, items, settings, needs, threads);
}

Sparse build_prior(const Histories& training, int32_t items, const Settings& settings,
                   int threads) {
  return build(training, items, settings, {.prior = model_of(settings).needs.prior}, threads).prior;
}

}  // namespace hyperclr
