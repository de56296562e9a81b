#include "model/data/time_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "model/data/matching.h"
#include "model/data/read/dates.h"

namespace hyperclr {
namespace {

[[noreturn]] void fail(std::string_view cause, std::string_view remedy) {
  throw std::runtime_error(
      fmt::format("--split time cannot divide the log: {}; {}", cause, remedy));
}

Role role_at(int64_t time, Cutoffs cutoffs) {
  if (time >= cutoffs.test) return Role::test;
  return time >= cutoffs.valid ? Role::valid : Role::training;
}

// Events at one time stay together, and the oldest always stay behind.
int64_t start_of_newest_tenth(std::vector<int64_t>& times, std::string_view remedy) {
  const auto [oldest, newest] = std::ranges::minmax(times);
  if (oldest == newest) fail("its events have too few different times", remedy);
  const auto tenth = times.begin() + std::ssize(times) * 9 / 10;
  std::ranges::nth_element(times, tenth);
  if (*tenth > oldest) return *tenth;
  return std::ranges::min(times, {}, [&](int64_t t) { return t == oldest ? INT64_MAX : t; });
}

std::vector<int64_t> times_after_seen(const Histories& log, SeenCounts seen) {
  if (seen.empty()) return log.times;
  int64_t newest_seen = INT64_MIN;
  std::vector<int64_t> times;
  for (int32_t user = 0; user < log.users(); ++user) {
    const auto own = events_of(log, user).times;
    if (seen[user] > 0) newest_seen = std::max(newest_seen, own[seen[user] - 1]);
    times.insert(times.end(), own.begin() + seen[user], own.end());
  }
  std::erase_if(times, [&](int64_t time) { return time < newest_seen; });
  return times;
}

}  // namespace

Cutoffs choose_cutoffs(const Histories& log, std::optional<int64_t> test, SeenCounts seen) {
  if (log.times.empty()) fail("it has no times", "name them with --columns, or use --split last");
  std::vector<int64_t> times = times_after_seen(log, seen);
  if (times.empty()) fail("it ends no later than the earlier run's", "give a newer log");
  const auto [oldest, newest] = std::ranges::minmax(times);
  if (test && (*test <= oldest || *test > newest)) {
    fail(fmt::format("its {}events run from {} to {}", seen.empty() ? "" : "new ",
                     format_time(oldest), format_time(newest)),
         "choose a date between them");
  }
  const auto* remedy = test ? "choose a later date, or use --split last" : "use --split last";
  if (!test) test = start_of_newest_tenth(times, remedy);
  std::erase_if(times, [&](int64_t time) { return time >= *test; });
  return {start_of_newest_tenth(times, remedy), *test};
}

Split split_at(const Histories& log, Cutoffs cutoffs) {
  SplitRecord record{.kind = SplitKind::time, .cutoffs = cutoffs};
  record.roles.reserve(log.times.size());
  for (const int64_t time : log.times) record.roles.push_back(role_at(time, cutoffs));
  return make_split(log, std::move(record));
}

void number_users_by_arrival(Log& log, Cutoffs cutoffs) {
  const Histories before = std::exchange(log.histories, {});
  std::vector<std::string> ids = std::exchange(log.user_ids, {});
  for (const Role period : {Role::training, Role::valid, Role::test}) {
    for (int32_t user = 0; user < before.users(); ++user) {
      const UserEvents events = events_of(before, user);
      if (role_at(events.times.front(), cutoffs) != period) continue;
      log.user_ids.push_back(std::move(ids[user]));
      add_user(log.histories, events);
    }
  }
}

}  // namespace hyperclr
