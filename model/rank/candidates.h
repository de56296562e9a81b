// Lists of items from the counts alone: the ranker's candidates, and the simple rules' answers.
#pragma once

#include <functional>

#include "include/hyperclr/lists.h"
#include "model/rank/digest.h"
#include "model/settings/presets.h"

namespace hyperclr {

// Of the baskets that are most like the given one.
struct BasketVotes {
  std::vector<Recommendation> shares;  // of their votes, for the best items
  float likeness = 0;                  // their mean
};

// Each thread has its own.
class Proposer {
 public:
  // How many candidates each source gives at most.
  static constexpr int32_t kOwn = 100;
  static constexpr int32_t kLinked = 24;
  static constexpr int32_t kLinkedInBasket = 50;
  static constexpr int32_t kTrending = 12;
  static constexpr int32_t kOfBaskets = 60;
  static constexpr int32_t kMost = kOwn + kLinked + kTrending;

  using IsAllowed = std::function<bool(int32_t item)>;

  explicit Proposer(const Counts& counts) : counts_(counts) {}

  // Turns to a history, which must outlive the calls below. With `filter_seen`, they list none of
  // its items.
  void begin(const Digest& digest, Purpose purpose, bool filter_seen, IsAllowed is_allowed);

  // An item may stand twice. `baskets` gets votes only for Purpose::together.
  void propose(std::vector<int32_t>& items, BasketVotes& baskets);
  // The rule's own items, best first, and then trending ones.
  void follow(Rule rule, int32_t length, std::vector<int32_t>& items);

  // The sum of the links' votes for all items.
  float total_votes();

 private:
  bool may_list(int32_t item) const;
  void keep_best(int32_t count);
  void add_best(int32_t count, std::vector<int32_t>& items);
  void add_own(int32_t count, float (*merit)(const Touch&), std::vector<int32_t>& items);
  void ask_baskets(BasketVotes& votes);
  void add_linked(int32_t count, std::vector<int32_t>& items);

  const Counts& counts_;
  const Digest* digest_ = nullptr;
  Purpose purpose_ = Purpose::next;
  IsAllowed is_allowed_;
  ByItem<uint8_t> ruled_out_;
  ByItem<float> votes_;
  ByItem<float> overlaps_;  // by basket
  ByItem<float> basket_votes_;
  std::optional<float> total_votes_;
  std::vector<std::pair<float, int32_t>> ranked_;  // the negated merit, and the item
};

// What a link adds to its item's votes.
inline float vote_of(const Links& links, int64_t link, float rarity, Purpose purpose) {
  const float vote = links.number(link, Links::kVote);
  if (purpose == Purpose::next) return vote;
  const float together = links.number(link, Links::kTogether);
  return together * together * rarity + vote / 10;
}

// 1 / √(1 + steps)
inline float rarity_of(const ItemCounts& item) { return std::exp(-item.steps / 2); }

}  // namespace hyperclr
