// Scores a model on held-out events.
#pragma once

#include "model/data/user_subset.h"
#include "model/evaluate/metrics.h"

namespace hyperclr {

// For a caller who wants each case's list too.
struct WantedLists {
  int32_t length = 0;
  std::function<void(const Listing&)> visit = {};
};

// The rank of each query's target.
std::vector<Rank> rank_queries(const DeviceModel& model, const Log& log,
                               std::span<const Query> queries, const Poll& between_batches = {},
                               const WantedLists& lists = {});

// The targets behind a run's final figures.
inline UserSubset scored_subset(const Log& log, std::span<const Query> targets,
                                const Protocol& protocol, const Settings& settings) {
  return subset_of_users(log, targets, settings.score_users,
                         protocol.by_moments ? settings.score_moments : Settings::kAll);
}

Evaluation evaluate(const DeviceModel& model, const Log& log, std::span<const Query> queries,
                    const Poll& between_batches = {});

// The targets that validate each epoch. Moments are dearer to rank than single events.
inline UserSubset epoch_subset(const Log& log, const Split& split, const Settings& settings) {
  constexpr int32_t kMostMoments = 5000;
  return subset_of_users(
      log, split.valid, settings.score_epoch_users,
      split.record.protocol.by_moments && settings.score_moments != Settings::kAll
          ? kMostMoments
          : Settings::kAll);
}

// What a model lists for a query.
struct ExampleList {
  Query query;
  Rank rank;
  std::vector<int32_t> list;  // the ten best items
};

// For a few of the queries, evenly spaced.
std::vector<ExampleList> example_lists(const DeviceModel& model, const Log& log,
                                       std::span<const Query> queries);

// The first stage's NDCG@10, with layers as precise as in training: the figure by which an epoch
// is chosen. The queries stay on the device, so it can be asked for again when the weights have
// moved.
class Validator {
 public:
  Validator(const DeviceModel& model, const Histories& log, std::span<const Query> queries)
      : model_(model), log_(log), cases_(cases_of(queries)) {}

  const DeviceModel& model() const { return model_; }
  std::vector<Rank> ranks(const Poll& between_batches = {});
  double quality(const Poll& between_batches = {});

 private:
  void prepare(std::span<const Case> own);

  DeviceModel model_;
  const Histories& log_;
  std::vector<Case> cases_;
  std::optional<Scorer> scorer_;
  std::vector<WantedItems> batches_;
};

inline double quality(const DeviceModel& model, const Histories& log,
                      std::span<const Query> queries, const Poll& between_batches = {}) {
  return Validator(model, log, queries).quality(between_batches);
}

// Draws distinct items that a user never touched, uniformly. The draw follows from the user's id,
// not from a run's seed, so every model meets the same negatives.
class NegativeSampler {
 public:
  // From the log's first `items`.
  NegativeSampler(const Log& log, int32_t items)
      : log_(log), items_(items), excluded_(log.item_ids.size()) {}

  void operator()(int32_t user, std::span<int32_t> slots);

 private:
  void draw_for(int32_t user, size_t slots);

  const Log& log_;
  int32_t items_;
  std::vector<bool> excluded_;
  // One user may have thousands of targets in a row.
  int32_t user_ = kAbsent;
  std::vector<int32_t> drawn_;
};

}  // namespace hyperclr
