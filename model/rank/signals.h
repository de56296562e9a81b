// What the ranker reads of a candidate. docs/model.md explains each group.
#pragma once

#include "include/hyperclr/lists.h"
#include "model/rank/candidates.h"

namespace hyperclr {

// Counts and waits stand as logarithms. What is unknown, or does not apply, is 0. No signal depends
// on the other candidates. Stored rankers depend on this layout.
struct Signals {
  struct OfHistory {
    float events;
    float steps;
    float variety;  // distinct items over events
    float newest_size;
    float has_time;
    float staleness;  // of the counts, at the newest event
    float last_wait;
    float usual_wait;
    float unknown_share;  // of its items, those that the run has not learned
    float peak;           // the network's greatest chance
    float votes;          // of the links, for all items
    float likeness;       // of the baskets that vote
  };

  struct OfNetwork {
    float is_known;
    float chance;
  };

  // If the history has the item; see Touch.
  struct OfOwn {
    float is_own;
    float is_newest;
    float order;  // among the distinct items
    float age;
    float first_age;
    float events;
    float steps;
    float share_of_steps;
    float slow;
    float quick;
    float wanted;
    float wait;     // from its latest event to the history's newest
    float rhythm;   // the usual wait between its steps
    float overdue;  // how far `wait` is past `rhythm`
    float dwell;
    float quantity;
    float follow_rate;
    float best_follow_rate;
    float is_returned;
    float closeness;  // 1 / (1 + its order)
  };

  // For each sum s of a link from i, with n an item's steps: Σ weight √(s / n_i), and the root of
  // Σ weight s / n_i.
  struct OfLinks {
    std::array<float, Links::kSums> roots;
    std::array<float, Links::kSums> shares;
  };

  float start;  // the log-odds of a ranker that has learned nothing
  OfHistory history;
  OfNetwork network;
  ItemCounts item;
  OfOwn own;
  std::array<OfLinks, LinkSource::kGroups> links;
  float votes;
  float best_vote;
  float baskets;  // the root of its share of their votes

  static constexpr int32_t kCount = 88;
  std::span<float, kCount> numbers() { return std::span<float, kCount>(&start, kCount); }
  std::span<const float, kCount> numbers() const {
    return std::span<const float, kCount>(&start, kCount);
  }
};
static_assert(sizeof(Signals) == Signals::kCount * sizeof(float));

// What the stages before the ranker have found for one history.
struct Shortlist {
  Digest digest;
  float total_votes = 0;
  float peak = 0;  // 0 if the network knows no item of the history, and the chances are popularity
  // With the first stage's chances, which are 0 for items that the run has not learned.
  std::vector<Recommendation> candidates;
  BasketVotes baskets;
};

// Each thread has its own.
class Describer {
 public:
  explicit Describer(const Counts& counts) : counts_(counts) {}

  // Fills a row for each candidate.
  void describe(const Shortlist& list, Purpose purpose, std::span<Signals> rows);

 private:
  Signals::OfHistory of_history(const Shortlist& list) const;
  void add_links(const Digest& digest, Purpose purpose, std::span<Signals> rows) const;
  bool is_counted(int32_t item) const {
    return item < std::ssize(counts_.items) && counts_.items[item].steps > 0;
  }

  const Counts& counts_;
  ByItem<int32_t> places_;  // among the candidates, from 1
};

}  // namespace hyperclr
