#include "model/data/copies.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "model/base/text.h"
#include "model/data/ids.h"
#include "model/data/matching.h"
#include "model/data/read/dates.h"
#include "model/data/read/spelling.h"

namespace hyperclr {
namespace {

using Ids = std::span<const std::string>;

constexpr int64_t kDay = 86'400'000'000;
constexpr int64_t kSampledEvents = 20'000;
constexpr int64_t kExpectedItems = 12;  // to find none of so many is no accident

// The parts of a split share one list of items.
std::vector<std::string> items_with_events(const Log& log) {
  std::vector<bool> used(log.item_ids.size());
  for (const int32_t item : log.histories.items) used[item] = true;
  std::vector<std::string> ids;
  for (size_t item = 0; item < used.size(); ++item) {
    if (used[item]) ids.push_back(log.item_ids[item]);
  }
  return ids;
}

// Some logs tell 85123a from 85123A. So look-alikes count only well beyond their rate among the
// known ids, and one or two among many ids are taken for new.
std::optional<Respelling> common_respelling(Ids known, Ids given) {
  const std::vector<Respelling> found = find_respellings(known, given);
  if (found.size() <= std::min<size_t>(2, given.size() / 2)) return {};
  std::unordered_set<std::string> forms;
  for (const std::string& id : known) forms.insert(canonical_id(id));
  const size_t unknown = std::ranges::count(places_in(known, given), kAbsent);
  const size_t by_chance = (known.size() - forms.size()) * unknown / forms.size();
  if (found.size() <= 3 * by_chance || 100 * found.size() < unknown) return {};
  return found.front();
}

// What a copy may still share with its original: some fields of `length` events in a row.
struct Pattern {
  bool user = false;
  bool item = false;
  int64_t time_unit = 0;  // times must agree to this unit; 0 ignores them
  int32_t length = 1;
};

constexpr Pattern kPatterns[] = {
    // Other times.
    {.user = true, .item = true},
    {.user = true, .item = true, .time_unit = kDay},
    {.user = true, .item = true, .length = 2},
    // Other ids for users, for items, or for both.
    {.item = true, .time_unit = 1},
    {.item = true, .time_unit = 1, .length = 2},
    {.user = true, .time_unit = 1, .length = 2},
    {.time_unit = 1, .length = 2},
    {.time_unit = 1, .length = 4},
    // Other ids for users, with other times or none.
    {.item = true, .length = 3},
    {.item = true, .length = 6}};

struct Place {
  int32_t user;
  int64_t event;
};

// An unmatched event that ends a pattern, and the one earlier event that ends the same, if any.
struct Lookup {
  Place copy;
  std::optional<Place> original;
};

class CopyFinder {
 public:
  CopyFinder(const Log& earlier, const Log& later)
      : earlier_(earlier), later_(later), old_(earlier.histories), matched_(old_.size()) {
    // Users and items take the earlier log's numbers, and new ones follow those.
    old_users_ = places_in(earlier.user_ids, later.user_ids);
    old_items_ = places_in(earlier.item_ids, later.item_ids);
    for (size_t item = 0; item < old_items_.size(); ++item) {
      if (old_items_[item] == kAbsent)
        old_items_[item] = static_cast<int32_t>(earlier.item_ids.size() + item);
    }
    for (int32_t user = 0; user < later.histories.users(); ++user) add_unmatched(user);
    if (old_.timed()) end_ = std::ranges::max(old_.times);
  }

  // Copies need not fill the log, but they are its oldest unmatched events. So the vote is also
  // taken on those up to the earlier log's end, and up to the median find.
  std::optional<Lookup> find(const Pattern& pattern) const {
    if (pattern.time_unit > 0 && !old_.timed()) return {};
    const auto [lookups, chance] = look_up(pattern);
    std::vector<int64_t> found_at;
    for (const Lookup& lookup : lookups) {
      if (lookup.original) found_at.push_back(new_.time(lookup.copy.event));
    }
    if (found_at.empty()) return {};
    std::ranges::sort(found_at);
    for (const int64_t until : {INT64_MAX, end_, found_at[found_at.size() / 2]}) {
      if (const auto example = vote(lookups, until, chance)) return example;
    }
    return {};
  }

  // Where items recur too often for any pattern: users whose unmatched events start with the items
  // of their whole earlier history, in any order, before that history has ended.
  std::optional<Lookup> find_whole_histories() const {
    std::vector<Lookup> lookups;
    for (int32_t user = 0; old_.timed() && user < new_.users(); ++user) {
      const UserEvents olds = events_of(old_, old_users_[user]);
      const UserEvents news = events_of(new_, user);
      if (olds.size() < 3 || news.size() < olds.size()) continue;
      Lookup lookup{.copy = {user, news.first}};
      const Overlap same =
          overlap_of({.items = olds.items}, {.items = news.items.first(olds.size())});
      const auto first = std::ranges::find(olds.items, news.items.front()) - olds.items.begin();
      if (same.size == std::ssize(olds) && news.time(0) < olds.times.back() &&
          !matched_[olds.first + first]) {
        lookup.original = {old_users_[user], olds.first + first};
      }
      lookups.insert(lookups.end(), olds.size(), lookup);
    }
    return vote(lookups, INT64_MAX, /*chance=*/0.1);
  }

  // Returns what differs, and the two events in words.
  std::array<std::string, 3> describe(const Lookup& lookup) const {
    const auto [user, event] = lookup.copy;
    const auto [old_user, old_event] = lookup.original.value_or(Place{});
    const auto item = std::ranges::find(old_items_, new_.items[event]) - old_items_.begin();
    std::vector<const char*> changes;
    if (old_users_[user] != old_user) changes.push_back("other user ids");
    if (new_.items[event] != old_.items[old_event]) changes.push_back("other item ids");
    if (new_.time(event) != old_.time(old_event)) changes.push_back("other times");
    const auto in_words = [&](const Log& log, int32_t who, int64_t what, int64_t when) {
      return fmt::format("user {} has item {}{}", excerpt(log.user_ids[who]),
                         excerpt(log.item_ids[what]),
                         old_.timed() ? " at " + format_time(when) : "");
    };
    return {fmt::format("{}", fmt::join(changes, " and ")),
            in_words(later_, user, item, new_.time(event)),
            in_words(earlier_, old_user, old_.items[old_event], old_.time(old_event))};
  }

 private:
  struct Occurrences {
    int64_t count = 0;
    Place last{};
  };

  void add_unmatched(int32_t user) {
    Events own;
    own.append(later_.histories, later_.histories.offsets[user],
               std::ssize(later_.histories.of(user)));
    for (int32_t& item : own.items) item = old_items_[item];
    const UserEvents olds = events_of(old_, old_users_[user]);
    const Overlap overlap = overlap_of(olds, events_of(own));
    for (size_t e = 0; e < olds.size(); ++e) matched_[olds.first + e] = overlap.earlier[e];
    for (int64_t e = 0; e < own.size(); ++e) {
      if (!overlap.later[e]) new_.append(own, e);
    }
    new_.end_user();
  }

  // Calls visit(key, place) for each pattern of about `most` events, taking users whole.
  template <class Visit>
  void for_each_key(const Histories& log, const Pattern& pattern, int64_t most, Visit visit) const {
    const auto mix = [](uint64_t key, uint64_t value) {
      key = (key + value + 1) * 0x9e3779b97f4a7c15;
      return key ^ key >> 32;
    };
    const int64_t stride = std::max<int64_t>(1, log.size() / most);
    int64_t turn = 0;
    for (int32_t user = 0; user < log.users(); ++user) {
      if (log.of(user).empty() || turn++ % stride != 0) continue;
      const int32_t number = &log == &old_ ? user : old_users_[user];
      for (int64_t last = log.offsets[user] + pattern.length - 1; last < log.offsets[user + 1];
           ++last) {
        if (!pattern.item && is_instant(log, last, pattern)) continue;  // one time says little
        // Nor does an item that is merely touched again.
        if (pattern.time_unit == 0 && pattern.length > 1 && log.items[last] == log.items[last - 1])
          continue;
        uint64_t key = pattern.user ? mix(0, number) : 0;
        for (int64_t e = last - pattern.length + 1; e <= last; ++e) {
          if (pattern.item) key = mix(key, log.items[e]);
          if (pattern.time_unit > 0) key = mix(key, log.times[e] / pattern.time_unit);
        }
        visit(key, Place{user, last});
      }
    }
  }

  static bool is_instant(const Events& log, int64_t last, const Pattern& pattern) {
    return log.time(last) == log.time(last - pattern.length + 1);
  }

  // People buy an item or a whole basket again, but later, and beside the first time.
  bool is_repeat(const Pattern& pattern, int64_t copy, int64_t original) const {
    if (pattern.user && pattern.item && matched_[original]) return true;
    return is_instant(old_, original, pattern) &&
           new_.time(copy) > std::min(end_, old_.time(original) + kDay);
  }

  // Leaves out patterns that the earlier log repeats, such as a subscriber's. The share of such
  // patterns, which is returned too, bounds the chance that a new event matches by accident.
  std::pair<std::vector<Lookup>, double> look_up(const Pattern& pattern) const {
    std::unordered_map<uint64_t, Occurrences> in_old;
    const auto watch = [&](uint64_t key, Place /*place*/) { in_old[key]; };
    for_each_key(new_, pattern, kSampledEvents, watch);
    for_each_key(old_, pattern, kSampledEvents, watch);
    for_each_key(old_, pattern, INT64_MAX, [&](uint64_t key, Place place) {
      const auto watched = in_old.find(key);
      if (watched != in_old.end()) watched->second = {watched->second.count + 1, place};
    });

    // A short log cannot show that different users never agree.
    double repeated = pattern.user && pattern.item ? 0 : 1;
    double all = 1;
    for_each_key(old_, pattern, kSampledEvents, [&](uint64_t key, Place /*place*/) {
      repeated += in_old[key].count > 1 ? 1 : 0;
      ++all;
    });
    std::vector<Lookup> lookups;
    for_each_key(new_, pattern, kSampledEvents, [&](uint64_t key, Place place) {
      const auto [count, original] = in_old[key];
      if (count == 0) lookups.push_back({.copy = place});
      if (count != 1 || is_repeat(pattern, place.event, original.event)) return;
      lookups.push_back({.copy = place, .original = original});
    });
    return {std::move(lookups), repeated / all};
  }

  // Each user has one vote, for a copy if most of their patterns were found. Copies must win, by
  // more than chance explains, and make up a hundredth of the unmatched events.
  std::optional<Lookup> vote(std::span<const Lookup> lookups, int64_t until, double chance) const {
    int64_t voters = 0;
    int64_t ayes = 0;
    int64_t copies = 0;
    std::optional<Lookup> example;
    for (auto next = lookups.begin(); next != lookups.end();) {
      int64_t asked = 0;
      int64_t found = 0;
      const Lookup* newest = nullptr;
      for (const int32_t user = next->copy.user; next != lookups.end() && next->copy.user == user;
           ++next) {
        if (new_.time(next->copy.event) > until) continue;
        ++asked;
        if (!next->original) continue;
        ++found;
        newest = &*next;
      }
      voters += asked > 0 ? 1 : 0;
      if (2 * found <= asked) continue;
      ++ayes;
      copies += found;
      if (!example) example = *newest;
    }
    const bool enough = ayes + copies >= 4 && 100 * copies >= std::min(new_.size(), kSampledEvents);
    // P(so many ayes by chance) ≤ 2^voters chance^ayes
    const double log_odds =
        static_cast<double>(voters) + static_cast<double>(ayes) * std::log2(chance);
    return enough && 2 * ayes > voters && log_odds < -10 ? example : std::nullopt;
  }

  const Log& earlier_;
  const Log& later_;
  const Histories& old_;
  std::vector<bool> matched_;  // for each old event, whether the later log holds it too
  Histories new_;              // the later log's other events
  std::vector<int32_t> old_users_;
  std::vector<int32_t> old_items_;
  int64_t end_ = 0;
};

}  // namespace

void refuse_copies(const NamedLog& earlier, const NamedLog& later) {
  const auto refuse = [&](const std::string& finding) {
    throw std::runtime_error(fmt::format(
        "{} {}; export both with the same ids, as text, and the same time zone and precision",
        later.name, finding));
  };
  const auto check_spelling = [&](const char* kind, Ids known, Ids given) {
    if (const auto pair = common_respelling(known, given)) {
      refuse(fmt::format("respells {} ids, so they would pass for new: it has {} where {} has {}",
                         kind, excerpt(given[pair->given]), earlier.name,
                         excerpt(known[pair->known])));
    }
  };
  check_spelling("user", earlier.log.user_ids, later.log.user_ids);
  check_spelling("item", items_with_events(earlier.log), items_with_events(later.log));

  // A row that lists its own input is meant to restate earlier events.
  if (earlier.log.whole_histories || later.log.whole_histories) return;
  const CopyFinder finder(earlier.log, later.log);
  std::optional<Lookup> example = finder.find_whole_histories();
  for (const Pattern& pattern : kPatterns) {
    if (!example) example = finder.find(pattern);
  }
  if (!example) return;
  const auto [changes, copy, original] = finder.describe(*example);
  refuse(
      fmt::format("seems to hold events of {0} with {1}, so they would pass for new: its {2}, "
                  "where in {0} {3}",
                  earlier.name, changes, copy, original));
}

void refuse_foreign_items(const Log& run, const Log& later) {
  const std::vector<int32_t> places = places_in(run.item_ids, later.item_ids);
  if (std::ranges::count(places, kAbsent) < std::ssize(places)) return;
  // Good-Turing: a new event has a known item about as often as a known event's item recurs.
  std::vector<int64_t> counts(run.item_ids.size());
  for (const int32_t item : run.histories.items) ++counts[item];
  const int64_t recurring = run.histories.size() - std::ranges::count(counts, 1);
  if (std::ssize(places) * recurring < kExpectedItems * run.histories.size()) return;
  throw std::runtime_error(
      fmt::format("none of the log's {} items is the run's, so their ids seem respelled: it has "
                  "{}, and the run has {}; export it with the run's ids, or train afresh",
                  places.size(), excerpt(later.item_ids.front()), excerpt(run.item_ids.front())));
}

}  // namespace hyperclr
