#include "model/rank/candidates.h"

#include <cmath>

namespace hyperclr {

void Proposer::begin(const Digest& digest, Purpose purpose, bool filter_seen,
                     IsAllowed is_allowed) {
  digest_ = &digest;
  purpose_ = purpose;
  is_allowed_ = std::move(is_allowed);
  total_votes_.reset();
  ruled_out_.clear();
  if (!filter_seen) return;
  for (const Touch& touch : digest.own) ruled_out_[touch.item] = 1;
}

bool Proposer::may_list(int32_t item) const {
  return ruled_out_.get(item) == 0 && (!is_allowed_ || is_allowed_(item));
}

float Proposer::total_votes() {
  if (total_votes_) return *total_votes_;
  const Links& links = counts_.links;
  float total = 0;
  votes_.clear();
  for (const auto [from, group, weight] : digest_->sources) {
    const float rarity = rarity_of(counts_.items[from]);
    for (int64_t link = links.offsets[from]; link < links.offsets[from + 1]; ++link) {
      const float vote = weight * vote_of(links, link, rarity, purpose_);
      if (!(vote > 0)) continue;
      votes_[links.columns[link]] += vote;
      total += vote;
    }
  }
  return total_votes_.emplace(total);
}

void Proposer::keep_best(int32_t count) {
  if (std::ssize(ranked_) > count) {
    std::ranges::nth_element(ranked_, ranked_.begin() + count);
    ranked_.resize(count);
  }
  std::ranges::sort(ranked_);
}

void Proposer::add_best(int32_t count, std::vector<int32_t>& items) {
  keep_best(count);
  for (const auto& [negated, item] : ranked_) items.push_back(item);
  ranked_.clear();
}

// Trends break ties.
void Proposer::add_own(int32_t count, float (*merit)(const Touch&), std::vector<int32_t>& items) {
  for (const Touch& touch : digest_->own) {
    const float own = merit(touch);
    if (own <= 0 || !may_list(touch.item)) continue;
    const float trend = touch.item < std::ssize(counts_.trends) ? counts_.trends[touch.item] : 0;
    ranked_.emplace_back(-own * (1 + trend / 10), touch.item);
  }
  add_best(count, items);
}

void Proposer::add_linked(int32_t count, std::vector<int32_t>& items) {
  total_votes();
  for (const int32_t item : votes_.items()) {
    if (may_list(item)) ranked_.emplace_back(-votes_.get(item), item);
  }
  add_best(count, items);
}

// A basket's likeness is its weight times the items that it shares, of which rare ones count for
// more. The likest vote with the cube of that.
void Proposer::ask_baskets(BasketVotes& votes) {
  constexpr int32_t kVoters = 128;
  constexpr int32_t kKept = 256;
  const Baskets& baskets = counts_.baskets;
  overlaps_.clear();
  for (const auto [item, group, weight] : digest_->sources) {
    const float own = weight * std::sqrt(rarity_of(counts_.items[item]));
    for (const int32_t basket : baskets.of_item.row(item)) overlaps_[basket] += own;
  }
  for (const int32_t basket : overlaps_.items()) {
    ranked_.emplace_back(-overlaps_.get(basket) * baskets.weights[basket], basket);
  }
  keep_best(kVoters);
  basket_votes_.clear();
  float total = 1e-30F;
  for (const auto& [negated, basket] : ranked_) {
    const float vote = -negated * negated * negated;
    for (const int32_t item : baskets.items.row(basket)) basket_votes_[item] += vote;
    total += vote;
    votes.likeness -= negated / kVoters;
  }
  ranked_.clear();
  for (const int32_t item : basket_votes_.items()) {
    if (ruled_out_.get(item) == 0) ranked_.emplace_back(-basket_votes_.get(item), item);
  }
  keep_best(kKept);
  for (const auto& [negated, item] : ranked_) votes.shares.push_back({item, -negated / total});
  ranked_.clear();
}

void Proposer::propose(std::vector<int32_t>& items, BasketVotes& baskets) {
  items.clear();
  baskets = {};
  if (purpose_ == Purpose::next) {
    add_own(kOwn, [](const Touch& touch) { return touch.slow + touch.quick + 1e-6F; }, items);
    add_linked(kLinked, items);
  } else {
    static_assert(kLinkedInBasket + kOfBaskets <= kOwn + kLinked);
    add_linked(kLinkedInBasket, items);
    ask_baskets(baskets);
    for (int32_t left = kOfBaskets; const auto [item, share] : baskets.shares) {
      if (may_list(item) && left-- > 0) items.push_back(item);
    }
  }
  int32_t wanted = kTrending;
  for (auto item = counts_.trending.begin(); item != counts_.trending.end() && wanted > 0; ++item) {
    if (!may_list(*item)) continue;
    items.push_back(*item);
    --wanted;
  }
}

void Proposer::follow(Rule rule, int32_t length, std::vector<int32_t>& items) {
  items.clear();
  if (rule == Rule::co_visits) {
    add_linked(length, items);
  } else if (rule == Rule::buy_again) {
    add_own(length, [](const Touch& own) { return own.is_returned ? 0 : own.wanted; }, items);
  } else if (rule == Rule::recently_seen) {
    const auto newness = [](const Touch& own) {
      return own.is_returned ? 0 : 1 / static_cast<float>(1 + own.age);
    };
    add_own(length, newness, items);
  }
  const auto own = std::ssize(items);
  for (const int32_t item : counts_.trending) {
    if (std::ssize(items) == length) break;
    if (may_list(item) && std::count(items.begin(), items.begin() + own, item) == 0) {
      items.push_back(item);
    }
  }
}

}  // namespace hyperclr
