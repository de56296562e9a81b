#include "model/data/read/event_collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/limits.h"
#include "model/data/read/overlap.h"
#include "model/data/read/spelling.h"

namespace hyperclr {
namespace {

// A stable counting sort. It takes the values, so that their memory is free when it returns.
template <class T>
std::vector<T> group_by_user(std::vector<T>&& given, std::span<const int32_t> users,
                             std::vector<int64_t> next_place) {
  const std::vector<T> values = std::move(given);
  std::vector<T> grouped(values.size());
  for (size_t i = 0; i < values.size(); ++i) grouped[next_place[users[i]]++] = values[i];
  return grouped;
}

// `files` is empty, or moves with the events.
void sort_by_time(Histories& histories, std::span<int32_t> files) {
  std::vector<std::pair<int64_t, uint32_t>> sorted;  // time, and place in the files
  std::vector<uint32_t> order;
  for (int32_t user = 0; user < histories.users(); ++user) {
    const int64_t first = histories.offsets[user];
    const auto times = std::span(histories.times).subspan(first, histories.of(user).size());
    if (std::ranges::is_sorted(times)) continue;

    sorted.resize(times.size());
    order.resize(times.size());
    for (uint32_t i = 0; i < times.size(); ++i) sorted[i] = {times[i], i};
    std::ranges::sort(sorted);
    std::ranges::copy(std::views::values(sorted), order.begin());
    histories.reorder(first, order);
    if (!files.empty()) reorder(files.subspan(first), order);
  }
}

[[noreturn]] void refuse(size_t limit, const char* what) {
  throw std::runtime_error(
      fmt::format("the log has more than the limit of {} {}; use a part of it", limit, what));
}

void check_shares(std::span<const int32_t> numbers, size_t ids, const char* what) {
  if (numbers.size() <= kMaxEventsOfId) return;
  std::vector<size_t> counts(ids);
  for (const int32_t number : numbers) {
    if (++counts[number] > kMaxEventsOfId) refuse(kMaxEventsOfId, what);
  }
}

// `ids` stand in order of first appearance, and the first file has `in_first` of them.
void check_spellings(const char* role, std::span<const std::string> ids, size_t in_first) {
  constexpr size_t kSample = 10'000;
  check_long_numbers(role, ids);
  const auto known = ids.first(std::min(in_first, kSample));
  const auto later = ids.subspan(in_first);
  if (later.empty()) return;
  const auto found = find_respellings(known, later);
  if (found.size() < 2 || 2 * found.size() <= std::min(known.size(), later.size())) return;
  throw std::runtime_error(
      fmt::format("a later file respells the {} ids of the first, such as {} for {}; export all of "
                  "them as text",
                  role, excerpt(later[found.front().given]), excerpt(known[found.front().known])));
}

std::vector<int32_t> file_of_each_event(std::span<const size_t> file_ends) {
  std::vector<int32_t> files;
  files.reserve(file_ends.back());
  for (int32_t file = 0; const size_t end : file_ends) files.resize(end, file++);
  return files;
}

}  // namespace

// Numbers by first appearance would give answers away: in many public logs, a user's next item is
// often the next new id.
std::vector<int32_t> sort_by_hash(std::vector<std::string>& ids) {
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
  return renumbered;
}

void EventCollector::check_room() const {
  if (size() >= kMaxEvents) refuse(kMaxEvents, "events");
  if (users_.distinct() > kMaxIds) refuse(kMaxIds, "users");
  if (items_.distinct() > kMaxIds) refuse(kMaxIds, "items");
}

void EventCollector::add(std::string_view user, std::string_view item) {
  check_room();
  users_.add(user);
  items_.add(item);
}

void EventCollector::add_history(std::string_view user, std::span<const std::string_view> items) {
  users_.add_apart(user, items.size());
  for (const std::string_view item : items) {
    check_room();
    items_.add(item);
  }
  in_whole_histories_ += items.size();
}

int32_t EventCollector::last_user() { return users_.numbers().back(); }

void EventCollector::add_times(std::vector<int64_t> times) {
  if (columns_.timed()) {
    columns_.times.insert(columns_.times.end(), times.begin(), times.end());
  } else {
    columns_.times = std::move(times);
  }
}

void EventCollector::end_file(const Origin& origin) {
  if (columns_.timed() && columns_.times.size() != size()) {
    origin.fail(
        phrase("some of the files have times and some do not; add the column, or give `columns` "
               "time=none"));
  }
  const auto fill_up = [&](const char* /*name*/, auto& column) {
    if (!column.empty()) column.resize(size());
  };
  Events::for_each_column(fill_up, columns_);
  if (in_whole_histories_ != 0 && in_whole_histories_ != size()) {
    origin.fail("some of the files have an item_id_list and some do not; give files of one kind");
  }
  if (!columns_.timed() && !file_ends_.empty()) {
    const auto boundary = static_cast<ptrdiff_t>(file_ends_.back());
    const auto shared =
        static_cast<ptrdiff_t>(overlap_at(boundary, users_.numbers(), items_.numbers()));
    const auto erase = [&](const char* /*name*/, auto& column) {
      if (!column.empty())
        column.erase(column.begin() + boundary, column.begin() + boundary + shared);
    };
    erase("users", users_.numbers());
    erase("items", items_.numbers());
    Events::for_each_column(erase, columns_);
    shared_ += shared;
  }
  users_.flush();
  items_.flush();
  if (first_file_.items == 0)
    first_file_ = {.users = users_.distinct(), .items = items_.distinct()};
  file_ends_.push_back(size());
}

Log EventCollector::into_log(const Note& note) && {
  Log log{.user_ids = users_.release_ids(),
          .item_ids = items_.release_ids(),
          .whole_histories = in_whole_histories_ > 0};
  check_shares(users_.numbers(), log.user_ids.size(), "events of one user");
  check_shares(items_.numbers(), log.item_ids.size(), "events of one item");
  check_spellings("user", log.user_ids, first_file_.users);
  check_spellings("item", log.item_ids, first_file_.items);
  const auto renumbered = sort_by_hash(log.item_ids);
  for (int32_t& item : items_.numbers()) item = renumbered[item];
  columns_.items = std::move(items_.numbers());

  Histories& histories = log.histories;
  std::vector<int32_t> files;
  {
    const std::vector<int32_t> users = std::move(users_.numbers());
    auto& offsets = histories.offsets;
    offsets.assign(log.user_ids.size() + 1, 0);
    for (const int32_t user : users) ++offsets[user + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    const auto group = [&](const char* /*name*/, auto& grouped, auto& column) {
      grouped = group_by_user(std::move(column), users, offsets);
    };
    Events::for_each_column(group, histories, columns_);
    if (histories.timed() && file_ends_.size() > 1) {
      files = group_by_user(file_of_each_event(file_ends_), users, offsets);
    }
  }
  if (histories.timed()) sort_by_time(histories, files);
  if (!files.empty()) shared_ += mark_shared_events(log.histories, files);
  if (shared_ > 0) {
    note(fmt::format("The files overlap: dropped {} that an earlier file holds too.",
                     counted(static_cast<int64_t>(shared_), "event")));
  }
  return log;
}

}  // namespace hyperclr
