// The one path from histories to lists, for evaluating, for teaching the ranker, and for
// recommending: candidates, their signals, the ranker, and then the first stage's order for the
// rest.
#pragma once

#include "model/base/stop.h"
#include "model/rank/scorer.h"

namespace hyperclr {

// Ranks start at 1, and a tie counts against the target.
struct Rank {
  static constexpr int32_t kMiss = 0;  // the target is in no list
  static constexpr int32_t kNegatives = 99;

  int32_t full = kMiss;       // among all items
  int32_t shortlist = kMiss;  // among its user's negatives
};

// What comes of one case. It lasts for the visit.
struct Listing {
  size_t number;
  Case targets;
  bool has_input;                        // whether the network knows an item of the history
  std::span<const Recommendation> list;  // best first
  std::span<const Rank> ranks;           // of the targets, if they are wanted
  // Only if they are wanted:
  std::span<const Recommendation> candidates;
  std::span<const Signals> signals;
};

// Is recorded once, and then ranks for any histories.
class Stages {
 public:
  struct Plan {
    Purpose purpose = Purpose::next;
    bool filter_seen = false;
    int32_t length = 0;        // of a list
    int32_t cases = 1;         // that are likely to come at once
    int32_t most_targets = 0;  // of a case. Without any, no rank is found.
    bool signals = false;      // then no ranker is applied
    bool timed = false;        // these two describe the histories
    bool with_kinds = false;

    auto operator<=>(const Plan&) const = default;
  };

  struct Call {
    // An item past the model's is one that the run has never seen. Only its own user may be given
    // it.
    const Histories& log;
    std::span<const Case> cases;
    std::function<void(const Listing&)> visit;
    int32_t length = INT32_MAX;        // if it is less than the plan's
    const ItemSet* allowed = nullptr;  // all, if null
    std::function<bool(size_t number, int32_t unseen_item)> is_allowed = {};
    // Fills the slots with a user's negatives, and any left over with -1.
    std::function<void(int32_t user, std::span<int32_t> slots)> draw_negatives = {};
    Poll between_batches = {};
  };

  // For these cases.
  static Plan plan_for(const Model& model, const Histories& log, std::span<const Case> cases);

  // `device` is the model's, or another that shares its memory. `counts` stand in for those that
  // the model lacks, which completing a basket needs.
  Stages(Device& device, DeviceModel model, Plan plan, const Counts* counts = nullptr);

  // Visits the cases in order, on the caller's thread.
  void run(const Call& call);

  // The most candidates of one history.
  static constexpr int32_t kFromNetwork = 50;
  static constexpr int32_t kMostCandidates = kFromNetwork + Proposer::kMost;

 private:
  struct Row {
    bool has_input = false;
    bool is_ranked = false;  // by a second stage
    std::vector<int32_t> proposals;
    Shortlist shortlist;
    std::span<const SelectBest::Entry> best;
    std::span<const LookUpScores::Found> found;  // targets, negatives, proposals
    std::vector<int32_t> negatives;
    size_t first_signals = 0;
    std::vector<Recommendation> ordered;  // the candidates, with their final scores
    std::vector<Recommendation> list;
    std::vector<Rank> ranks;
    // For a history of which the network knows nothing:
    std::vector<SelectBest::Entry> popular;
    std::vector<LookUpScores::Found> found_popular;
  };

  struct Worker {
    Digester digester;
    Proposer proposer;
    Describer describer;
  };

  size_t gather_inputs(const Call& call, size_t first);
  void propose(const Call& call, size_t number, Worker& worker, Row& row) const;
  void score(const Call& call, size_t first, std::span<Row> rows);
  void score_by_popularity(const Call& call, Case targets, std::span<const int32_t> wanted,
                           Row& row) const;
  void choose_candidates(Row& row, size_t targets) const;
  void order(Row& row, std::span<const float> corrections) const;
  void make_list(Row& row, int32_t length) const;
  void find_ranks(const Histories& log, Case targets, Row& row) const;
  template <class Work>
  void for_each_row(size_t rows, Work work);

  Device& device_;
  DeviceModel on_device_;
  const Model& model_;
  Plan plan_;
  const Counts* counts_;
  std::optional<Rule> rule_;
  const Ranker* ranker_ = nullptr;  // null unless it is applied
  int32_t listed_;
  BatchLimits limits_;
  LogRoom room_;
  int64_t most_wanted_;
  std::optional<Scorer> scorer_;
  std::optional<DeviceRanker> device_ranker_;
  std::vector<Worker> workers_;
  // Of the batch:
  Histories inputs_;
  std::vector<Query> queries_;
  WantedItems wanted_;
  std::vector<Row> rows_;
  std::vector<Signals> signals_;
  std::vector<float> standardized_;
};

}  // namespace hyperclr
