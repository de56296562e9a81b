#include "model/data/read/filters.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/column_names.h"
#include "model/data/read/event_collector.h"
#include "model/data/read/time_column.h"
#include "model/data/sparse.h"

namespace hyperclr {
namespace {

// The time that --since or --until names.
int64_t boundary(const Histories& histories, std::string_view option, const std::string& date) {
  if (!histories.timed()) {
    throw UsageError(
        phrase("{} needs times, and the log has none; leave it out, or give `no_filters=true` if "
               "it is the run's",
               option));
  }
  const int64_t time = parse_time(date);
  const bool is_counter = time < kEarliestEpoch && !parse_date_time(date);
  if (is_counter && std::ranges::min(histories.times) >= kEarliestEpoch) {
    throw UsageError(
        fmt::format("{} {} is no date; write it like 2024-03-12", option, excerpt(date)));
  }
  return time;
}

int64_t keep_period(Histories& histories, int64_t start, int64_t end) {
  return histories.keep_if([&](int32_t /*user*/, int64_t event) {
    return histories.times[event] >= start && histories.times[event] < end;
  });
}

// For each of a log's users or items, whether --drop-user or --drop-item names it.
std::vector<bool> named_ids(std::string_view option, std::string_view role,
                            const std::vector<std::string>& ids,
                            const std::vector<std::string>& names, const Note& note) {
  std::set<std::string_view> absent(names.begin(), names.end());
  const auto unwanted = absent;
  std::vector<bool> named(ids.size());
  for (size_t number = 0; number < ids.size(); ++number) {
    named[number] = unwanted.contains(ids[number]);
    if (named[number]) absent.erase(ids[number]);
  }
  for (const std::string_view id : absent) {
    note(fmt::format("{} found no {} {}.", option, role, excerpt(id)));
  }
  return named;
}

int64_t drop_users(Log& log, const Filters& filters, const Note& note) {
  auto dropped = named_ids(phrase("`drop_users`"), "user", log.user_ids, filters.drop_users, note);
  for (size_t user = 0; user < dropped.size(); ++user) {
    if (filters.forgotten.contains(log.user_ids[user])) dropped[user] = true;
  }
  return log.histories.keep_if([&](int32_t user, int64_t /*event*/) { return !dropped[user]; });
}

int64_t drop_items(Log& log, const std::vector<std::string>& ids, const Note& note) {
  const auto dropped = named_ids(phrase("`drop_items`"), "item", log.item_ids, ids, note);
  return log.histories.keep_if(
      [&](int32_t /*user*/, int64_t event) { return !dropped[log.histories.items[event]]; });
}

int64_t dedupe(Log& log) {
  std::vector<int32_t> last_user(log.item_ids.size(), -1);
  return log.histories.keep_if([&](int32_t user, int64_t event) {
    return std::exchange(last_user[log.histories.items[event]], user) != user;
  });
}

// For each item, the user of each of its events.
Histories transposed(const Histories& histories, size_t items) {
  Histories users;
  users.offsets = group_by_key(static_cast<int32_t>(items), users.items, [&](auto visit) {
    for (int32_t user = 0; user < histories.users(); ++user) {
      for (const int32_t item : histories.of(user)) visit(item, user);
    }
  });
  return users;
}

// Peels users and items off one by one. Whole passes until nothing changes could take a pass each.
int64_t keep_core(Log& log, int32_t min_count) {
  const Histories users_of_item = transposed(log.histories, log.item_ids.size());
  const Histories* const sides[] = {&log.histories, &users_of_item};
  std::vector<int32_t> counts[2];
  std::vector<std::pair<int, int32_t>> leaving;  // side and number
  for (const int side : {0, 1}) {
    for (int32_t node = 0; node < sides[side]->users(); ++node) {
      counts[side].push_back(static_cast<int32_t>(sides[side]->of(node).size()));
      if (counts[side].back() < min_count) leaving.emplace_back(side, node);
    }
  }
  while (!leaving.empty()) {
    const auto [side, node] = leaving.back();
    leaving.pop_back();
    for (const int32_t other : sides[side]->of(node)) {
      if (counts[1 - side][other]-- == min_count) leaving.emplace_back(1 - side, other);
    }
  }
  return log.histories.keep_if([&](int32_t user, int64_t event) {
    return counts[0][user] >= min_count && counts[1][log.histories.items[event]] >= min_count;
  });
}

// Returns the new number of each id that stays.
template <class IsUsed>
std::vector<int32_t> keep_ids(std::vector<std::string>& ids, IsUsed is_used) {
  std::vector<int32_t> renumbered(ids.size());
  int32_t kept = 0;
  for (int32_t old = 0; std::cmp_less(old, ids.size()); ++old) {
    if (!is_used(old)) continue;
    std::swap(ids[kept], ids[old]);
    renumbered[old] = kept++;
  }
  ids.resize(kept);
  return renumbered;
}

void drop_unused_ids(Log& log) {
  auto& offsets = log.histories.offsets;
  keep_ids(log.user_ids, [&](int32_t user) { return !log.histories.of(user).empty(); });
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());

  std::vector<bool> used(log.item_ids.size());
  for (const int32_t item : log.histories.items) used[item] = true;
  const auto renumbered = keep_ids(log.item_ids, [&](int32_t item) { return used[item]; });
  for (int32_t& item : log.histories.items) item = renumbered[item];
}

}  // namespace

void apply_filters(Log& log, const Filters& filters, const Note& note) {
  Histories& histories = log.histories;
  const size_t before = histories.items.size();
  if (std::ranges::find(histories.times, kNoTime) != histories.times.end()) {
    histories.keep_if(
        [&](int32_t /*user*/, int64_t event) { return histories.times[event] != kNoTime; });
  }

  const auto report = [&](std::string_view option, int64_t dropped) {
    if (histories.items.empty()) {
      throw std::runtime_error(fmt::format("{} drops {}, which is all that were left; loosen it",
                                           option, counted(dropped, "event")));
    }
    note(fmt::format("{} dropped {}.", option, counted(dropped, "event")));
  };
  if (const std::string option = phrase("`since`"); !filters.since.empty()) {
    report(option, keep_period(histories, boundary(histories, option, filters.since), INT64_MAX));
  }
  if (const std::string option = phrase("`until`"); !filters.until.empty()) {
    report(option, keep_period(histories, INT64_MIN, boundary(histories, option, filters.until)));
  }
  if (!filters.drop_users.empty()) {
    report(phrase("`drop_users`"), drop_users(log, filters, note));
  } else if (!filters.forgotten.hashes.empty()) {
    const int64_t dropped = drop_users(log, filters, note);
    if (histories.items.empty()) throw std::runtime_error("the log holds only forgotten users");
    if (dropped > 0)
      note(fmt::format("Left out {} of forgotten users.", counted(dropped, "event")));
  }
  if (!filters.drop_items.empty())
    report(phrase("`drop_items`"), drop_items(log, filters.drop_items, note));
  if (filters.dedupe) report(phrase("`dedupe=true`"), dedupe(log));
  if (filters.min_count > 1) report(phrase("`min_count`"), keep_core(log, filters.min_count));
  if (histories.items.size() < before) drop_unused_ids(log);
}

void note_doubles(const Log& log, const Note& note) {
  constexpr int64_t kSample = 1 << 20;
  const Histories& events = log.histories;
  std::vector<int64_t> latest(log.item_ids.size(), -1);
  int64_t event = 0;
  int64_t doubles = 0;
  for (int32_t user = 0; events.timed() && user < events.users() && event < kSample; ++user) {
    for (; event < events.offsets[user + 1]; ++event) {
      const int64_t twin = std::exchange(latest[events.items[event]], event);
      doubles += twin >= events.offsets[user] && events.times[twin] == events.times[event] &&
                 events.type(twin) == events.type(event);
    }
  }
  if (doubles == 0 || 5 * doubles < event) return;
  note(fmt::format(
      "{}% of the events double another, with its user, item and time; rows may have been logged "
      "twice.",
      100 * doubles / event));
}

void note_placeholders(const Log& log, const Note& note) {
  constexpr size_t kMaxNotes = 5;
  const size_t events = log.histories.items.size();
  const size_t users = log.user_ids.size();
  size_t notes = 0;
  for (int32_t user = 0; user < log.histories.users() && notes < kMaxNotes; ++user) {
    const std::string& id = log.user_ids[user];
    const size_t own = log.histories.of(user).size();
    const auto outweighs_others = [&](size_t times) {
      return users > 1 && own * (users - 1) >= times * (events - own);
    };
    // Many logs count their users from 0.
    const bool is_zero = id.find_first_not_of("0-.") == std::string::npos;
    const bool named = is_placeholder(id) || (is_zero && outweighs_others(10));
    const bool outsized = 20 * own >= events && outweighs_others(50);
    if (!named && !outsized) continue;
    note(phrase(
        "User {} has {} ({:.1f}% of all), and may stand for many people. `drop_users` {} leaves "
        "it out.",
        excerpt(id), counted(static_cast<int64_t>(own), "event"),
        100.0 * static_cast<double>(own) / static_cast<double>(events), as_argument(id)));
    ++notes;
  }
  for (const std::string& id : log.item_ids) {
    if (!is_placeholder(id) || ++notes > kMaxNotes) continue;
    note(phrase("Item {} may stand for a missing one. `drop_items` {} leaves it out.", excerpt(id),
                as_argument(id)));
  }
}

}  // namespace hyperclr
