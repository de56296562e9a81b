#include "model/rank/signals.h"

#include <cmath>

namespace hyperclr {
namespace {

constexpr float kLeastChance = 1e-9F;

float log_count(auto count) { return std::log(1 + static_cast<float>(count)); }

// In seconds. An unknown wait is negative.
float log_wait(int64_t wait) {
  return wait < 0 ? 0 : 1 + log_count(static_cast<float>(wait) / 1e6F);
}

int64_t usual_wait(int64_t first_time, int64_t time, int32_t steps) {
  const int64_t whole = wait_between(first_time, time);
  return whole < 0 || steps < 2 ? -1 : whole / (steps - 1);
}

Signals::OfOwn of_own(const Digest& digest, size_t order) {
  const Touch& touch = digest.own[order];
  const float wait = log_wait(wait_between(touch.time, digest.time));
  const float rhythm = log_wait(usual_wait(touch.first_time, touch.time, touch.steps));
  // Items of one step share their place, since the order within it means nothing.
  const auto place = std::ranges::lower_bound(digest.own, touch.age, {}, &Touch::age);
  return {.is_own = 1,
          .is_newest = touch.age == 0 ? 1.F : 0.F,
          .order = log_count(place - digest.own.begin()),
          .age = log_count(touch.age),
          .first_age = log_count(touch.first_age),
          .events = log_count(touch.events),
          .steps = log_count(touch.steps),
          .share_of_steps = static_cast<float>(touch.steps) / static_cast<float>(digest.steps),
          .slow = log_count(touch.slow),
          .quick = touch.quick,
          .wanted = log_count(touch.wanted),
          .wait = wait,
          .rhythm = rhythm,
          .overdue = rhythm > 0 ? std::clamp(wait - rhythm, -3.F, 3.F) : 0,
          .dwell = log_wait(touch.dwell),
          .quantity = log_count(touch.quantity),
          .follow_rate = touch.follow_rate,
          .best_follow_rate = touch.best_follow_rate,
          .is_returned = touch.is_returned ? 1.F : 0.F,
          .closeness = 1 / static_cast<float>(1 + (place - digest.own.begin()))};
}

}  // namespace

Signals::OfHistory Describer::of_history(const Shortlist& list) const {
  const Digest& digest = list.digest;
  const bool timed = digest.time != kUnknownTime;
  const auto distinct = static_cast<float>(digest.own.size());
  const auto unknown =
      std::ranges::count_if(digest.own, [&](const Touch& own) { return !is_counted(own.item); });
  return {.events = log_count(digest.events),
          .steps = log_count(digest.steps),
          .variety = distinct / static_cast<float>(digest.events),
          .newest_size = log_count(digest.newest_size),
          .has_time = timed ? 1.F : 0.F,
          .staleness = timed ? counts_.elapsed(counts_.now, digest.time) : 0,
          .last_wait = log_wait(digest.last_wait),
          .usual_wait = log_wait(usual_wait(digest.first_time, digest.time, digest.steps)),
          .unknown_share = static_cast<float>(unknown) / distinct,
          .peak = std::log(list.peak + 1e-4F),
          .votes = log_count(list.total_votes),
          .likeness = std::log(list.baskets.likeness + 1e-3F)};
}

void Describer::add_links(const Digest& digest, Purpose purpose, std::span<Signals> rows) const {
  const Links& links = counts_.links;
  for (const auto [from, group, weight] : digest.sources) {
    const float rarity = rarity_of(counts_.items[from]);
    for (int64_t link = links.offsets[from]; link < links.offsets[from + 1]; ++link) {
      const int32_t place = places_.get(links.columns[link]);
      if (place == 0) continue;
      Signals& row = rows[place - 1];
      for (int sum = 0; sum < Links::kSums; ++sum) {
        const float root = links.number(link, sum) * rarity;
        row.links[group].roots[sum] += weight * root;
        row.links[group].shares[sum] += weight * root * root;
      }
      const float vote = weight * vote_of(links, link, rarity, purpose);
      row.votes += vote;
      row.best_vote = std::max(row.best_vote, vote);
    }
  }
}

// The start mixes the network, the links and the trends. For an item of the history, it is held
// down to how often that item is repeated, and gains its share of the history.
void Describer::describe(const Shortlist& list, Purpose purpose, std::span<Signals> rows) {
  const Digest& digest = list.digest;
  const Signals::OfHistory history = of_history(list);
  places_.clear();
  for (int32_t place = 0; const auto [item, chance] : list.candidates) {
    Signals& row = rows[place++] = {.history = history};
    places_[item] = place;
    if (is_counted(item)) {
      row.item = counts_.items[item];
    } else {
      row.item.repeat_odds = std::log(counts_.follow_rates[0] + kLeastChance);
    }
    if (list.peak > 0 && chance > 0) {
      row.network = {1, std::log(chance + kLeastChance)};
    }
  }
  float own_weight = 0;
  for (size_t order = 0; order < digest.own.size(); ++order) {
    own_weight += digest.own[order].quick;
    const int32_t place = places_.get(digest.own[order].item);
    if (place > 0) rows[place - 1].own = of_own(digest, order);
  }
  add_links(digest, purpose, rows);
  for (const auto [item, share] : list.baskets.shares) {
    if (const int32_t place = places_.get(item); place > 0)
      rows[place - 1].baskets = std::sqrt(share);
  }

  const float network_share = purpose == Purpose::next ? 0.85F : 0.15F;
  for (size_t place = 0; Signals& row : rows) {
    const auto [item, network] = list.candidates[place++];
    const float votes = row.votes / (list.total_votes + kLeastChance);
    const float voted =
        list.baskets.shares.empty() ? votes : (votes + row.baskets * row.baskets / 8) / 2;
    float chance = network_share * network + (0.95F - network_share) * voted +
                   (is_counted(item) ? 0.05F * counts_.trends[item] : 0);
    if (row.own.is_own > 0) {
      const float repeats = std::exp(row.item.repeat_odds);
      const float share = row.own.quick / (own_weight + 1e-6F) +
                          row.own.is_newest / std::expm1(history.newest_size);
      chance = (std::min(chance, repeats) + repeats * share) / 3;
      if (row.own.is_returned > 0) chance /= 10;
    }
    row.start = std::log(chance + kLeastChance);
    row.votes = std::log(votes + 1e-4F);
    row.best_vote = std::log(row.best_vote / (list.total_votes + kLeastChance) + 1e-4F);
    for (Signals::OfLinks& group : row.links) {
      for (float& share : group.shares) share = std::sqrt(share);
    }
  }
}

}  // namespace hyperclr
