// Scores a model on held-out events.
#pragma once

#include <array>

#include "model/data/user_subset.h"
#include "model/rank/scorer.h"

namespace hyperclr {

// What one target adds to NDCG@k.
double ndcg_gain(int32_t rank, int32_t k);

// Means over targets, from the rank of each.
class Metrics {
 public:
  static constexpr std::array kCutoffs{1, 5, 10, 20};

  // Rank::kMiss earns nothing.
  void add(int32_t rank);

  int64_t users() const { return users_; }
  double hr(int32_t k) const;
  double ndcg(int32_t k) const;
  double mrr() const;

 private:
  template <class Gain>
  double mean(int32_t k, Gain gain) const;

  int64_t users_ = 0;
  std::vector<int64_t> users_at_rank_;
  double reciprocal_ranks_ = 0;
};

struct Evaluation {
  Metrics full;       // against the whole catalogue
  Metrics shortlist;  // against 99 items that the user never touched
  // `full` again, in two parts: by whether the target was already in the history.
  Metrics new_targets;
  Metrics repeated_targets;
  int64_t users = 0;  // who have a target
};

// For a caller who wants each query's best items too.
struct WantedLists {
  int32_t length = 0;
  Scorer::VisitList visit = {};
};

// The rank of each query's target.
std::vector<Rank> rank_queries(const DeviceModel& model, const Log& log,
                               std::span<const Query> queries, const Poll& between_batches = {},
                               const WantedLists& lists = {});

// The queries of one user stand together.
Evaluation summarize(const Histories& log, std::span<const Query> queries,
                     std::span<const Rank> ranks);

Evaluation evaluate(const DeviceModel& model, const Log& log, std::span<const Query> queries,
                    const Poll& between_batches = {});

// What a model lists for a query.
struct ExampleList {
  Query query;
  Rank rank;
  std::vector<int32_t> list;  // the ten best items
};

// For a few of the queries, evenly spaced.
std::vector<ExampleList> example_lists(const DeviceModel& model, const Log& log,
                                       std::span<const Query> queries);

// Full NDCG@10 alone, with layers as precise as in training: the figure by which everything is
// chosen. The queries stay on the device, so it can be asked for again when the weights have moved.
class Validator {
 public:
  Validator(const DeviceModel& model, const Histories& log, std::span<const Query> queries)
      : model_(model), log_(log), queries_(queries) {}

  const DeviceModel& model() const { return model_; }
  double quality(const Poll& between_batches = {});

 private:
  DeviceModel model_;
  const Histories& log_;
  std::span<const Query> queries_;
  std::optional<Scorer> scorer_;
};

inline double quality(const DeviceModel& model, const Histories& log,
                      std::span<const Query> queries, const Poll& between_batches = {}) {
  return Validator(model, log, queries).quality(between_batches);
}

// Draws distinct items that a user never touched, uniformly. The draw follows from the user's id,
// not from a run's seed, so every model meets the same negatives.
class NegativeSampler {
 public:
  explicit NegativeSampler(const Log& log) : log_(log), excluded_(log.item_ids.size()) {}

  void operator()(int32_t user, std::span<int32_t> slots);

 private:
  void draw_for(int32_t user, size_t slots);

  const Log& log_;
  std::vector<bool> excluded_;
  // One user may have thousands of targets in a row.
  int32_t user_ = kAbsent;
  std::vector<int32_t> drawn_;
};

}  // namespace hyperclr
