// Answers requests in the log's own ids.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_set>

#include "include/hyperclr/errors.h"
#include "model/rank/top_k.h"
#include "model/recommend/cosines.h"
#include "model/recommend/history_store.h"
#include "model/run/folder.h"

namespace hyperclr {

class StagesPool;

// AllowedItems for the ids that a run does not know.
class AllowedIds {
 public:
  AllowedIds(const AllowedItems& allowed, const IdTable& known);
  bool contains(const std::string& id) const {
    return !excluded_.contains(id) && (!candidates_ || candidates_->contains(id));
  }

 private:
  std::optional<std::unordered_set<std::string>> candidates_;
  std::unordered_set<std::string> excluded_;
};

// Any number of threads may ask at once. Each borrows its stages, and all share one set of tables.
class Recommender {
 public:
  // Is called once for each thread that asks at the same time. Only CPUs can share tables.
  using OpenDevice = std::function<std::unique_ptr<Device>()>;
  using Take = std::function<void(const std::string& user, const Answer& answer)>;

  // `allowed` holds for every list. The note tells of its ids that the run does not know.
  Recommender(Run run, OpenDevice open, const AllowedItems& allowed, const Note& note);
  ~Recommender();

  // With no known event, the answer is the popular items, scored by their share of the learned
  // events. A model with users' embeddings refuses a history that comes without a user.
  Answer recommend(const RecommendRequest& request) const;
  // Answers each from their stored events, in order. Throws UnknownId before the first answer.
  void recommend_users(std::span<const std::string> users, const ListOptions& list,
                       const Take& take) const;
  // Answers each user of the log, in order, from their events in that log alone, and from any
  // embedding that the run has for their id.
  void recommend_each(const Log& log, const ListOptions& list, const Take& take) const;
  // The other items, scored by the cosine of their vectors with this one's.
  Answer similar(const std::string& item, const ListOptions& list) const;

  const Run& run() const { return run_; }
  // A row for each item. Throws if the model has none.
  const Model::Table& vectors() const;
  // The ids that are no item's, once each.
  std::vector<std::string> unknown_among(std::span<const std::string> ids) const;

 private:
  // One user's events, in the run's item numbers. Those past them are places in `unknown_items`.
  struct History {
    int32_t user = kAbsent;  // in the run's log
    Events events;
    std::vector<std::string> unknown_items;
  };
  class HistoryBuilder;
  using TakeNumbered = std::function<void(size_t, const Answer&)>;

  int32_t known_user(const std::string& id) const;
  History history_of(const RecommendRequest& request) const;
  // Nothing stands for all items.
  std::optional<ItemSet> narrowed(std::optional<ItemSet> items, const AllowedItems& allowed) const;
  Answer empty_answer(const ListOptions& list) const;
  const Counts* counts_for(Purpose purpose) const;
  void answer(size_t count, const std::function<History(size_t)>& history_at,
              const ListOptions& list, Purpose purpose, const TakeNumbered& take) const;

  Run run_;
  HistoryStore histories_;
  IdTable items_;
  AllowedIds allowed_ids_;
  std::optional<ItemSet> allowed_;
  Cosines cosines_;
  std::unique_ptr<StagesPool> stages_;
  // For completing baskets, if the model has no counts of its own.
  mutable std::once_flag counted_;
  mutable std::optional<Counts> counts_;
};

}  // namespace hyperclr
