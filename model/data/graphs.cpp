#include "model/data/graphs.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace hyperclr {
namespace {

struct Entry {
  int32_t column;
  float value;
};

// For each item, the places where it stands in `items`, in order.
Sparse places_of(std::span<const int32_t> items, int32_t item_count) {
  Sparse places{std::vector<int32_t>(item_count + 1), std::vector<int32_t>(items.size())};
  for (const int32_t item : items) ++places.offsets[item];
  std::partial_sum(places.offsets.begin(), places.offsets.end(), places.offsets.begin());
  for (auto place = static_cast<int32_t>(items.size()); place-- > 0;) {
    places.columns[--places.offsets[items[place]]] = place;
  }
  return places;
}

template <class Offset>
std::vector<int32_t> row_of_each_place(const std::vector<Offset>& offsets) {
  std::vector<int32_t> rows(offsets.back());
  for (size_t r = 0; r + 1 < offsets.size(); ++r) {
    std::fill(rows.begin() + offsets[r], rows.begin() + offsets[r + 1], r);
  }
  return rows;
}

Sparse distinct_items(const Histories& histories) {
  Sparse sets;
  for (int32_t user = 0; user < histories.users(); ++user) {
    const auto history = histories.of(user);
    const auto start = sets.columns.insert(sets.columns.end(), history.begin(), history.end());
    std::sort(start, sets.columns.end());
    sets.columns.erase(std::unique(start, sets.columns.end()), sets.columns.end());
    sets.offsets.push_back(static_cast<int32_t>(sets.columns.size()));
  }
  return sets;
}

Sparse transposed(const Sparse& matrix, int32_t width) {
  const std::vector<int32_t> rows = row_of_each_place(matrix.offsets);
  Sparse result = places_of(matrix.columns, width);
  for (int32_t& place : result.columns) place = rows[place];
  return result;
}

// Appends the strongest of `entries` as a row, in column order, and empties it.
void append_strongest(Sparse& matrix, std::vector<Entry>& entries, size_t most) {
  if (entries.size() > most) {
    std::ranges::nth_element(entries, entries.begin() + static_cast<int64_t>(most), {},
                             [](Entry entry) { return std::pair(-entry.value, entry.column); });
    entries.resize(most);
  }
  if (matrix.columns.size() + entries.size() > INT32_MAX) {
    throw std::runtime_error("the item graph has over 2^31 edges; lower graph.max_neighbours");
  }
  std::ranges::sort(entries, {}, &Entry::column);
  for (const auto [column, value] : entries) {
    matrix.columns.push_back(column);
    matrix.values.push_back(value);
  }
  matrix.offsets.push_back(static_cast<int32_t>(matrix.columns.size()));
  entries.clear();
}

// One row of F and of Fᵀ at a time, so the unpruned graph never exists.
class Closeness {
 public:
  Closeness(const Histories& histories, int32_t items, int32_t window)
      : histories_(histories),
        window_(window),
        events_of_item_(places_of(histories.items, items)),
        user_of_event_(row_of_each_place(histories.offsets)),
        sums_(items) {}

  // Calls visit(j, F_ij, F_ji) for each item j that is ever near i.
  template <class Visit>
  void around(int32_t i, Visit visit) {
    for (const int64_t event : events_of_item_.row(i)) {
      const int32_t user = user_of_event_[event];
      const int64_t first = std::max(histories_.offsets[user], event - window_);
      const int64_t end = std::min(histories_.offsets[user + 1], event + window_ + 1);
      for (int64_t other = first; other < end; ++other) {
        if (other != event) add(histories_.items[other], other - event);
      }
    }
    for (const int32_t j : near_) {
      visit(j, sums_[j].after, sums_[j].before);
      sums_[j] = {};
    }
    near_.clear();
  }

 private:
  struct Sums {
    double after = 0;
    double before = 0;
  };

  void add(int32_t item, int64_t offset) {
    Sums& sums = sums_[item];
    if (sums.after == 0 && sums.before == 0) near_.push_back(item);
    (offset > 0 ? sums.after : sums.before) += 1. / static_cast<double>(std::abs(offset));
  }

  const Histories& histories_;
  int32_t window_;
  Sparse events_of_item_;
  std::vector<int32_t> user_of_event_;
  std::vector<Sums> sums_;
  std::vector<int32_t> near_;
};

}  // namespace

Graphs build_graphs(const Histories& training, int32_t items, const Settings& settings) {
  constexpr double kBackwardShare = 0.5;
  Graphs graphs{.items_of_user = distinct_items(training)};
  graphs.users_of_item = transposed(graphs.items_of_user, items);
  const auto degree = [&](int32_t item) {
    return static_cast<double>(graphs.users_of_item.row(item).size());
  };

  Closeness closeness(training, items, settings.graph_window);
  std::vector<Entry> edges;
  std::vector<Entry> followers;
  for (int32_t i = 0; i < items; ++i) {
    double total = 0;
    closeness.around(i, [&](int32_t j, double after, double before) {
      const double a = after + kBackwardShare * before;
      total += a;
      followers.push_back({j, static_cast<float>(a / std::sqrt(std::sqrt(degree(j))))});
      if (j != i)
        edges.push_back({j, static_cast<float>(2 * (after + before) / (degree(i) + degree(j)))});
    });
    for (Entry& follower : followers) follower.value /= static_cast<float>(total);
    append_strongest(graphs.prior, followers, settings.graph_max_neighbours);
    append_strongest(graphs.ifdg, edges, settings.graph_max_neighbours);
  }
  const bool weighted = settings.graph_weights != "none";
  for (float& weight : graphs.ifdg.values) weight = weighted ? std::log(weight) : 0;
  return graphs;
}

}  // namespace hyperclr
