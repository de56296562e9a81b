#include "model/data/newer_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "kernels/common/random.h"
#include "model/base/phrase.h"
#include "model/data/copies.h"
#include "model/data/ids.h"
#include "model/data/matching.h"
#include "model/data/read/event_collector.h"
#include "model/data/read/filters.h"
#include "model/data/read/id_table.h"

namespace hyperclr {
namespace {

void check_times_alike(const Log& earlier, const Log& newer) {
  const bool timed = !earlier.histories.times.empty();
  if (timed != newer.histories.times.empty()) return;
  throw std::runtime_error(
      timed
          ? "the run's log has times and this one has none, so their events cannot be matched; "
            "give a log with times"
          : phrase(
                "the run's log has no times and this one does, so their events cannot be matched; "
                "give `columns` time=none"));
}

// In the order of their hashes, as in any log.
std::vector<std::string> items_of_either(const Log& earlier, const Log& newer) {
  std::vector<std::string> ids = earlier.item_ids;
  const std::vector<int32_t> places = places_in(earlier.item_ids, newer.item_ids);
  for (size_t item = 0; item < places.size(); ++item) {
    if (places[item] == kAbsent) ids.push_back(newer.item_ids[item]);
  }
  sort_by_hash(ids);
  return ids;
}

// Adds a user with the events of both lists. Returns how many the two share.
int64_t add_joined_user(Histories& joined, UserEvents earlier, UserEvents newer) {
  const Overlap overlap = overlap_of(earlier, newer);
  size_t e = 0;
  if (newer.times.empty() && overlap.size < std::ssize(newer)) {
    // Without times, only the newer list tells where its new events stand.
    for (; e < earlier.size(); ++e) {
      if (!overlap.earlier[e]) add_event(joined, earlier, e);
    }
    add_user(joined, newer);
    return overlap.size;
  }
  // The earlier log keeps its order of ties, and a new event follows those at its time.
  for (size_t n = 0; n < newer.size(); ++n) {
    if (overlap.later[n]) continue;
    while (e < earlier.size() && earlier.time(e) <= newer.time(n)) add_event(joined, earlier, e++);
    add_event(joined, newer, n);
  }
  while (e < earlier.size()) add_event(joined, earlier, e++);
  joined.end_user();
  return overlap.size;
}

// An event's key is a hash of its ids and time. The upper half depends on the user alone, which
// keeps a user's keys together. A collision can only make a new event pass for a seen one.
class EventKeys {
 public:
  explicit EventKeys(const Log& log) : log_(log) {
    std::ranges::transform(log.item_ids, std::back_inserter(item_hashes_), hash_id);
  }

  // Of the user's oldest `count` events.
  const std::vector<int64_t>& of(int32_t user, size_t count) {
    const uint64_t user_hash = hash_id(log_.user_ids[user]);
    const UserEvents events = events_of(log_.histories, user);
    const Random own(user_hash, Draw::ties);
    keys_.resize(count);
    for (size_t e = 0; e < count; ++e) {
      const uint32_t hash = own.with(item_hashes_[events.items[e]]).with(events.time(e)).bits(0);
      keys_[e] = static_cast<int64_t>(user_hash << 32 | hash);
    }
    return keys_;
  }

 private:
  const Log& log_;
  std::vector<uint64_t> item_hashes_;
  std::vector<int64_t> keys_;
};

std::vector<int64_t> sorted_seen_keys(const EarlierRun& run) {
  std::vector<int64_t> seen = run.split.absent_events;
  const Histories& histories = run.log.histories;
  EventKeys keys(run.log);
  for (int32_t user = 0; user < histories.users(); ++user) {
    const auto roles = std::span(run.split.roles).subspan(histories.offsets[user]);
    const auto was_seen = [&](size_t e) {
      return run.refitted || roles[e] == Role::training || roles[e] == Role::valid;
    };
    size_t count = histories.of(user).size();
    while (count > 0 && !was_seen(count - 1)) --count;
    std::ranges::copy(keys.of(user, count), std::back_inserter(seen));
  }
  std::ranges::sort(seen);
  return seen;
}

}  // namespace

std::vector<bool> EarlierRun::learned() const {
  const bool validated = catches_up(log.histories, split);
  std::vector<bool> learned;
  learned.reserve(split.roles.size());
  for (const Role role : split.roles) {
    learned.push_back(refitted || role == Role::training || (validated && role == Role::valid));
  }
  return learned;
}

std::vector<int32_t> EarlierRun::learned_counts() const {
  std::vector<int32_t> counts(log.item_ids.size());
  for (size_t event = 0; const bool counts_it : learned()) {
    counts[log.histories.items[event++]] += counts_it ? 1 : 0;
  }
  return counts;
}

Histories EarlierRun::learned_events() const {
  return log.histories.select([all = learned()](int32_t, int64_t event) { return all[event]; });
}

Log join_logs(const Log& earlier, Log newer, const Note& note) {
  check_times_alike(earlier, newer);
  refuse_copies({earlier, "the run's log"}, {newer, "the log"});
  refuse_foreign_items(earlier, newer);
  const int64_t newer_events = std::ssize(newer.histories.items);
  Log joined{.user_ids = earlier.user_ids, .item_ids = items_of_either(earlier, newer)};
  joined.ties_shuffled = earlier.ties_shuffled || newer.ties_shuffled;
  joined.reading = newer.reading;  // in the braces, a throw makes GCC 12 free `histories` twice
  const Histories olds =
      renumbered(earlier.histories, places_in(joined.item_ids, earlier.item_ids));
  const Histories news =
      renumbered(std::move(newer.histories), places_in(joined.item_ids, newer.item_ids));

  int64_t shared = 0;
  std::vector<bool> returned(news.users());
  const std::vector<int32_t> newer_user = places_in(newer.user_ids, earlier.user_ids);
  for (int32_t user = 0; user < olds.users(); ++user) {
    shared +=
        add_joined_user(joined.histories, events_of(olds, user), events_of(news, newer_user[user]));
    if (newer_user[user] != kAbsent) returned[newer_user[user]] = true;
  }
  for (int32_t user = 0; user < news.users(); ++user) {
    if (returned[user]) continue;
    joined.user_ids.push_back(std::move(newer.user_ids[user]));
    add_user(joined.histories, events_of(news, user));
  }
  note(
      fmt::format("Against the run's log: {} new events, {} shared, and {} kept that only the run "
                  "holds; {} new users and {} new items.",
                  newer_events - shared, shared, std::ssize(olds.items) - shared,
                  joined.user_ids.size() - earlier.user_ids.size(),
                  joined.item_ids.size() - earlier.item_ids.size()));
  return joined;
}

Log read_continuation(const EarlierRun& run, const LogSource& source, const ReadOptions& reading,
                      const Note& note) {
  ReadOptions uncounted = reading;
  uncounted.filters.dedupe = false;
  uncounted.filters.min_count = 1;
  Log log = join_logs(run.log, read_log(source, uncounted, note), note);
  Filters& filters = log.reading.filters;
  filters.dedupe = reading.filters.dedupe;
  filters.min_count = reading.filters.min_count;
  apply_filters(log, filters, note);
  return log;
}

Seen find_seen(const EarlierRun& run, const Log& log) {
  check_times_alike(run.log, log);
  const std::vector<int64_t> ledger = sorted_seen_keys(run);
  std::vector<int32_t> found(ledger.size());  // at the first of equal keys: how many of them
  Seen seen{.counts = std::vector<int32_t>(log.histories.users())};
  EventKeys keys(log);
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    int32_t place = 0;
    for (const int64_t key : keys.of(user, log.histories.of(user).size())) {
      ++place;
      const auto first = std::ranges::lower_bound(ledger, key) - ledger.begin();
      if (first == std::ssize(ledger)) continue;
      const int64_t next = first + found[first];
      if (next == std::ssize(ledger) || ledger[next] != key) continue;
      ++found[first];
      seen.late_events += place - 1 - seen.counts[user];
      seen.counts[user] = place;
    }
  }
  for (size_t k = 0; k < ledger.size(); k += std::max(found[k], 1)) {
    if (found[k] == 0) seen.absent_events.push_back(ledger[k]);
  }
  return seen;
}

void erase_keys_of(std::span<const std::string> users, std::vector<int64_t>& keys) {
  std::unordered_set<uint32_t> halves;
  for (const std::string& id : users) halves.insert(static_cast<uint32_t>(hash_id(id)));
  std::erase_if(keys, [&](uint64_t key) { return halves.contains(key >> 32); });
}

}  // namespace hyperclr
