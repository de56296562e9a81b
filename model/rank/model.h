#pragma once

#include <map>
#include <memory>

#include "model/data/graphs.h"
#include "model/data/ids.h"
#include "model/rank/ranker.h"

namespace hyperclr {

// The arrays of a LogitBlend, which only runs of formats 2 to 4 may have.
struct BlendTables {
  std::vector<float> by_item;
  std::vector<float> newest;
  std::vector<float> older;
  std::vector<float> repeats;
  // Only for a log with times:
  std::vector<float> together;
  std::vector<float> moment;  // one number
};

// Of one value for each user.
struct Sums {
  double users = 0;
  double total = 0;
  double squares = 0;

  void add(double value) { *this = {users + 1, total + value, squares + value * value}; }
  void add(const Sums& more) {
    *this = {users + more.users, total + more.total, squares + more.squares};
  }
  double mean() const { return total / std::max(users, 1.); }
  // Of the mean.
  double standard_error() const {
    return std::sqrt(std::max(squares - total * mean(), 0.) / std::max(users * (users - 1), 1.));
  }
};

// What a chain of warm starts hands on, besides the network. docs/runs.md tells how it is used.
struct Rankers {
  Ranker next;
  Ranker together;
  Ranker challenger;  // `next`, having gone on to learn from each night
  Sums lead;          // of the challenger's NDCG@10 over that of `next`, before it learned them
  Sums scores;        // the test NDCG@10 of those nights
  int32_t nights = 0;
};

// All that scoring needs, in host memory. What is evaluated is exactly what is saved.
struct Model {
  struct Table {
    int32_t width;
    std::vector<float> values;

    int32_t rows() const { return static_cast<int32_t>(values.size() / width); }
  };

  Settings settings;
  int32_t items = 0;
  int32_t users = 0;
  std::vector<float> weights;           // laid out by the network's Parameters
  std::map<std::string, Table> tables;  // the network's tables
  std::shared_ptr<const Sparse> transitions = std::make_shared<Sparse>();  // APGL4SR's graph
  std::shared_ptr<const Counts> counts;  // only with a ranker or a rule
  Rankers rankers;
  // These two follow from the run's events and split.
  Protocol protocol;
  std::vector<float> popularity;  // each item's share of the events that were learned
  // Only in runs of formats 1 to 4:
  std::shared_ptr<const Sparse> prior = std::make_shared<Sparse>();
  BlendTables blend;
  // Only with users' embeddings: each user's row of their table. Those with no training event
  // share its last row, which is the mean of the others'.
  std::vector<int32_t> user_rows;

  // Any other item is skipped in the network's input. The papers' protocol skips none.
  bool has_learned(int32_t item) const {
    return item < items && (!protocol.by_moments || popularity[item] > 0);
  }

  // These two take a user's number in the run's log, or kAbsent.
  int32_t row_of(int32_t user) const {
    return user == kAbsent || user_rows.empty() ? users : user_rows[user];
  }
  // Whether the network needs the user's own embedding, and has none.
  bool lacks_embedding(int32_t user) const { return !user_rows.empty() && row_of(user) == users; }
};

inline std::vector<float> shares_of(std::span<const int32_t> counts) {
  const double total = std::max(std::accumulate(counts.begin(), counts.end(), 0.), 1.);
  std::vector<float> shares;
  shares.reserve(counts.size());
  for (const int32_t count : counts) shares.push_back(static_cast<float>(count / total));
  return shares;
}

inline std::vector<float> popularity_of(const Events& events, int32_t items) {
  std::vector<int32_t> counts(items);
  for (const int32_t item : events.items) ++counts[item];
  return shares_of(counts);
}

}  // namespace hyperclr
