// The one path from histories to scores, for evaluation and for recommending.
#pragma once

#include "include/hyperclr/lists.h"
#include "model/base/stop.h"
#include "model/rank/device_model.h"

namespace hyperclr {

// Is recorded once, and then scores any histories that it has room for. A history's scores do not
// depend on the others in its batch.
class Scorer {
 public:
  static constexpr int32_t kNegatives = 99;

  // Fills the slots with a user's shortlist of negatives, and any left over with -1.
  using DrawNegatives = std::function<void(int32_t user, std::span<int32_t> slots)>;
  // Gets a query's number and its score for each item. Filtered items score kImpossible.
  using Visit = std::function<void(size_t query, std::span<const float> scores)>;

  // Gets a query's number and its best items, best first.
  using VisitList = std::function<void(size_t query, std::span<const Recommendation> list)>;

  // What the device makes of the scores.
  struct Task {
    bool ranks;                // of the event that the log holds at the end of each query
    int32_t listed = 0;        // best items for each query
    bool for_choices = false;  // then the layers may be as imprecise as in training
  };

  // The most queries that are scored at once.
  static int32_t batch_size(const Device& device, int32_t items, size_t queries);

  // `device` is the model's, or another that shares its memory.
  Scorer(Device& device, DeviceModel model, LogRoom room, bool filter_seen, Task task);
  // With these queries loaded. `log` must outlive it.
  Scorer(const DeviceModel& model, const Histories& log, std::span<const Query> queries, Task task);

  bool has_room(const Histories& log, std::span<const Query> queries) const;
  // Replaces the queries, and the log that they point into.
  void load(const Histories& log, std::span<const Query> queries);

  // The rank of each held-out target. Without negatives, the shortlist ranks mean nothing.
  // `visit` gets the lists in the same pass, and `between_batches` may throw to cancel it.
  std::vector<Rank> rank_targets(const DrawNegatives& draw = {}, const VisitList& visit = {},
                                 const Poll& between_batches = {});
  // Of a query that `visit` has been given.
  Rank rank_of(size_t query) const { return found_[query]; }
  void for_each_query(const Visit& visit);

  // Ready for the first batch, until either of the above is called.
  const Program& program() const { return program_; }

 private:
  template <class Body>
  void for_each_batch(Body body);
  void visit_lists(size_t first, size_t count, const VisitList& visit);

  DeviceModel model_;
  LogRoom room_;
  BatchLimits limits_;
  DeviceLog log_;
  std::vector<int32_t> batches_;  // the first window of each, and then the end
  std::vector<int32_t> users_;    // of each window, in the log
  Buffer<int32_t> negatives_;
  Arena activations_;
  Program program_;
  In scores_;
  Matrix<const SelectBest::Entry> best_;
  std::vector<float> downloaded_;  // a GPU's scores
  const Rank* ranks_ = nullptr;    // of a batch
  std::vector<Rank> found_;
};

}  // namespace hyperclr
