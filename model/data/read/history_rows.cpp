#include "model/data/read/history_rows.h"

#include <algorithm>
#include <utility>

#include "model/base/text.h"
#include "model/data/read/overlap.h"
#include "model/data/read/spelling.h"

namespace hyperclr {
namespace {

using Items = std::span<const int32_t>;

// Rows that overlap in fewer items may do so by chance.
constexpr size_t kShortestWindow = 5;

Items without_target(Items row) { return row.first(row.size() - 1); }

}  // namespace

std::vector<std::string_view> history_row(std::string_view list, std::string_view target) {
  std::vector<std::string_view> items;
  split_words(list, items);
  for (const std::string_view item : items) check_id("item", item);
  items.push_back(target);
  return items;
}

void HistoryRows::add(std::string_view user_id, std::span<const std::string_view> items) {
  std::vector<int32_t> row;
  row.reserve(items.size());
  for (const std::string_view item : items) row.push_back(item_ids_.number(item));

  const int32_t user = user_ids_.number(user_id);
  if (std::cmp_equal(user, history_of_user_.size())) {
    const bool continues = continues_last_row(row);
    if (!continues) histories_.push_back({user});
    history_of_user_.push_back(continues ? last_history_ : histories_.size() - 1);
  }
  last_history_ = history_of_user_[user];
  merge(row, histories_[last_history_]);
  last_row_ = std::move(row);
}

// Session benchmarks give each row an id of its own, and list a session's rows together.
bool HistoryRows::continues_last_row(const std::vector<int32_t>& row) const {
  if (last_row_.empty() || row.size() < 2) return false;
  const bool slides =
      row.size() == last_row_.size() && row.size() >= kShortestWindow &&
      (ends_with(last_row_, without_target(row)) || ends_with(row, without_target(last_row_)));
  return slides || std::ranges::equal(without_target(row), last_row_) ||
         std::ranges::equal(row, without_target(last_row_));
}

void HistoryRows::merge(const std::vector<int32_t>& row, History& history) {
  auto& items = history.items;
  const Items visit = Items(items).subspan(history.visit);
  if (starts_with(visit, row)) return;
  size_t known = 0;
  if (starts_with(row, visit)) {
    known = visit.size();
  } else if (ends_with(visit, without_target(row))) {
    known = row.size() - 1;
  } else if (starts_with(visit, Items(row).subspan(1)) && row.size() >= kShortestWindow) {
    // Some files list the newest row first.
    return history.prepend_to_visit(row.front());
  } else {
    history.close_room();
    history.visit = items.size();
  }
  items.insert(items.end(), row.begin() + static_cast<ptrdiff_t>(known), row.end());
}

// The room doubles, or a long history would move once for each of its rows.
void HistoryRows::History::prepend_to_visit(int32_t item) {
  if (room == 0) {
    room = items.size() - visit;
    items.insert(items.begin() + static_cast<ptrdiff_t>(visit), room, 0);
    visit += room;
  }
  --room;
  items[--visit] = item;
}

void HistoryRows::History::close_room() {
  const auto end = items.begin() + static_cast<ptrdiff_t>(visit);
  items.erase(end - static_cast<ptrdiff_t>(room), end);
  visit -= std::exchange(room, 0);
}

void HistoryRows::add_to(EventCollector& events) && {
  for (History& history : histories_) {
    history.close_room();
    for (const int32_t item : history.items) {
      events.add(user_ids_.id(history.user), item_ids_.id(item));
    }
  }
}

}  // namespace hyperclr
