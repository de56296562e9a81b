#include "model/data/log/events.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "model/data/log/limits.h"
#include "model/data/log/text_file.h"
#include "model/io/text.h"

namespace hyperclr {
namespace {

void check_id(std::string_view role, std::string_view id) {
  if (id.empty()) throw BadRow(fmt::format("the {} id is empty; fill or remove the row", role));
  if (id.size() > kMaxIdBytes) {
    throw BadRow(fmt::format("the {} id {} is longer than the limit of {} bytes; check its column",
                             role, excerpt(id), kMaxIdBytes));
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (!std::ranges::all_of(id, is_plain) && !is_printable(id)) {
    throw BadRow(
        fmt::format("the {} id {} holds a control character or is not UTF-8; correct it, or save "
                    "the file as UTF-8",
                    role, excerpt(id)));
  }
}

// Numbers by first appearance would give answers away: in many public logs, a user's next item is
// often the next new id.
void renumber_by_hash(std::vector<std::string>& ids, std::span<int32_t> items) {
  std::vector<std::pair<uint64_t, size_t>> hashed(ids.size());
  for (size_t old = 0; old < ids.size(); ++old) hashed[old] = {hash_id(ids[old]), old};
  std::ranges::sort(hashed);

  std::vector<int32_t> renumbered(ids.size());
  std::vector<std::string> sorted;
  sorted.reserve(ids.size());
  for (const auto& [hash, old] : hashed) {
    renumbered[old] = static_cast<int32_t>(sorted.size());
    sorted.push_back(std::move(ids[old]));
  }
  ids = std::move(sorted);
  for (int32_t& item : items) item = renumbered[item];
}

// A stable counting sort. It takes the values, so that their memory is free when it returns.
template <class T>
std::vector<T> group_by_user(std::vector<T>&& given, std::span<const int32_t> users,
                             std::vector<int64_t> next_place) {
  const std::vector<T> values = std::move(given);
  std::vector<T> grouped(values.size());
  for (size_t i = 0; i < values.size(); ++i) grouped[next_place[users[i]]++] = values[i];
  return grouped;
}

void sort_by_time(Histories& histories) {
  std::vector<std::tuple<int64_t, uint32_t, int32_t>> events;  // time, place in the file, item
  for (int32_t user = 0; user < histories.users(); ++user) {
    const size_t count = histories.of(user).size();
    const auto times = std::span(histories.times).subspan(histories.offsets[user], count);
    const auto items = std::span(histories.items).subspan(histories.offsets[user], count);
    if (std::ranges::is_sorted(times)) continue;

    events.resize(count);
    for (uint32_t i = 0; i < count; ++i) events[i] = {times[i], i, items[i]};
    std::ranges::sort(events);
    for (size_t i = 0; i < count; ++i) std::tie(times[i], std::ignore, items[i]) = events[i];
  }
}

}  // namespace

int32_t Events::add(std::string_view user, std::string_view item) {
  check_id("user", user);
  check_id("item", item);
  if (size() == kMaxEvents) {
    throw std::runtime_error(
        fmt::format("the log has more than the limit of {} events; use a part of it", kMaxEvents));
  }
  users_.push_back(user_ids_.number(user));
  items_.push_back(item_ids_.number(item));
  return users_.back();
}

void Events::add_times(std::vector<int64_t> times) {
  if (times_.empty()) {
    times_ = std::move(times);
  } else {
    times_.insert(times_.end(), times.begin(), times.end());
  }
}

Log Events::into_log() && {
  Log log{.user_ids = user_ids_.release(), .item_ids = item_ids_.release()};
  renumber_by_hash(log.item_ids, items_);

  const std::vector<int32_t> users = std::move(users_);
  auto& [offsets, items, times] = log.histories;
  offsets.assign(log.user_ids.size() + 1, 0);
  for (const int32_t user : users) ++offsets[user + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  items = group_by_user(std::move(items_), users, offsets);
  times = group_by_user(std::move(times_), users, offsets);
  if (!times.empty()) sort_by_time(log.histories);
  return log;
}

}  // namespace hyperclr
