#include "model/data/time_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/matching.h"
#include "model/data/read/time_column.h"

namespace hyperclr {
namespace {

[[noreturn]] void fail(std::string_view cause, std::string_view remedy) {
  throw CannotCut(phrase("`split=time` cannot divide the log: {}; {}", cause, remedy));
}

Role role_at(int64_t time, Cutoffs cutoffs) {
  if (time >= cutoffs.test) return Role::test;
  return time >= cutoffs.valid ? Role::valid : Role::training;
}

// Where the newest `count` times start. Events at one time stay together, and unless all are
// wanted, the oldest stay behind.
int64_t start_of_newest(std::vector<int64_t>& times, int64_t count, std::string_view remedy) {
  const auto [oldest, newest] = std::ranges::minmax(times);
  if (count >= std::ssize(times)) return oldest;
  if (oldest == newest) fail("its events have too few different times", remedy);
  const auto start = times.end() - count;
  std::ranges::nth_element(times, start);
  if (*start > oldest) return *start;
  return std::ranges::min(times, {}, [&](int64_t t) { return t == oldest ? INT64_MAX : t; });
}

// The newest seen time, apart from those of a wrong clock: a few users' events that lie beyond a
// gap which holds most of the new ones.
int64_t end_of_seen(const Log& log, SeenCounts seen, std::vector<int64_t> new_times,
                    const Note& note) {
  std::vector<std::pair<int64_t, int32_t>> ends;  // each user's newest seen time, and the user
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    if (seen[user] > 0)
      ends.emplace_back(events_of(log.histories, user).time(seen[user] - 1), user);
  }
  if (ends.empty()) return INT64_MIN;
  std::ranges::sort(ends, std::greater());
  std::ranges::sort(new_times);
  const auto before = [&](size_t end) {
    return std::ranges::lower_bound(new_times, ends[end].first);
  };
  for (size_t strays = 1; strays < ends.size() && strays <= 1 + ends.size() / 20; ++strays) {
    if (2 * (before(strays - 1) - before(strays)) <= std::ssize(new_times)) continue;
    note(
        fmt::format("The run's user {} has an event at {}, after most of the new ones. The split "
                    "takes it for a wrong clock, and holds out nothing of {} with such events.",
                    excerpt(log.user_ids[ends.front().second]), format_time(ends.front().first),
                    counted(static_cast<int64_t>(strays), "user")));
    return ends[strays].first;
  }
  return ends.front().first;
}

std::vector<int64_t> times_after_seen(const Log& log, SeenCounts seen, const Note& note) {
  if (seen.empty()) return log.histories.times;
  std::vector<int64_t> times;
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    const auto own = events_of(log.histories, user).times;
    times.insert(times.end(), own.begin() + seen[user], own.end());
  }
  const int64_t end = end_of_seen(log, seen, times, note);
  std::erase_if(times, [&](int64_t time) { return time < end; });
  return times;
}

}  // namespace

Cutoffs choose_cutoffs(const Log& log, std::optional<int64_t> test, SeenCounts seen,
                       const Note& note) {
  if (!log.histories.timed())
    fail("it has no times", phrase("name them with `columns`, or use `split=last`"));
  std::vector<int64_t> times = times_after_seen(log, seen, note);
  if (times.empty()) fail("it ends no later than the earlier run's", "give a newer log");
  const auto [oldest, newest] = std::ranges::minmax(times);
  if (test && (*test <= oldest || *test > newest)) {
    fail(fmt::format("its {}events run from {} to {}", seen.empty() ? "" : "new ",
                     format_time(oldest), format_time(newest)),
         "choose a date between them");
  }
  const std::string remedy =
      test ? phrase("choose a later date, or use `split=last`") : phrase("use `split=last`");
  const int64_t older = log.histories.size() - std::ssize(times);
  const auto tenth = [&] { return (older + std::ssize(times) + 9) / 10; };
  if (oldest == newest && older > 0) return {oldest, oldest};
  if (oldest == newest) fail("its events have too few different times", remedy);
  if (!test) test = start_of_newest(times, std::min(tenth(), std::ssize(times) / 2), remedy);
  std::erase_if(times, [&](int64_t time) { return time >= *test; });
  const int64_t valid = start_of_newest(times, tenth(), remedy);
  if (older == 0 && valid == oldest) fail("its events have too few different times", remedy);
  return {valid, *test};
}

SplitRecord split_at(const Histories& log, Cutoffs cutoffs, const Protocol& protocol) {
  SplitRecord record{.kind = SplitKind::time, .cutoffs = cutoffs, .protocol = protocol};
  record.roles.reserve(log.times.size());
  std::vector<int64_t> starts;
  bool validates = false;
  for (int32_t user = 0; user < log.users(); ++user) {
    protocol.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    Cutoffs own = cutoffs;
    if (cutoffs.valid == cutoffs.test && starts.size() > 2 &&
        log.times[starts.back() - 1] >= cutoffs.test) {
      validates = !validates;
      if (validates) own.test = INT64_MAX;
    }
    for (const int64_t end : std::span(starts).subspan(1)) {
      record.roles.resize(end, role_at(log.times[end - 1], own));
    }
  }
  return record;
}

bool has_real_times(const Histories& log) {
  const auto is_date = [](int64_t time) { return time >= kEarliestEpoch; };
  return 2 * std::ranges::count_if(log.times, is_date) > log.size();
}

void number_users_by_arrival(Log& log, Cutoffs cutoffs, std::vector<int32_t>& seen) {
  const std::vector<int32_t> counts = std::exchange(seen, {});
  const Histories before = std::exchange(log.histories, {});
  std::vector<std::string> ids = std::exchange(log.user_ids, {});
  for (const Role period : {Role::training, Role::valid, Role::test}) {
    for (int32_t user = 0; user < before.users(); ++user) {
      const UserEvents events = events_of(before, user);
      if (role_at(events.times.front(), cutoffs) != period) continue;
      log.user_ids.push_back(std::move(ids[user]));
      add_user(log.histories, events);
      if (!counts.empty()) seen.push_back(counts[user]);
    }
  }
}

}  // namespace hyperclr
