#include "model/data/matching.h"

#include <algorithm>

#include "model/data/ids.h"

namespace hyperclr {
namespace {

struct Entry {
  std::pair<int64_t, int32_t> event;  // time and item
  int64_t place;
};

// Equal events go by `direction` × place.
std::vector<Entry> sorted_entries(UserEvents events, int64_t direction) {
  std::vector<Entry> entries(events.size());
  for (int64_t place = 0; place < std::ssize(entries); ++place) {
    entries[place] = {{events.time(place), events.items[place]}, place};
  }
  std::ranges::sort(entries, {},
                    [=](const Entry& e) { return std::pair(e.event, direction * e.place); });
  return entries;
}

UserEvents stretch_of(const Events& list, int64_t first, size_t count) {
  UserEvents events{.list = &list, .first = first, .items = {list.items.data() + first, count}};
  if (list.timed()) events.times = {list.times.data() + first, count};
  return events;
}

}  // namespace

UserEvents events_of(const Histories& histories, int32_t user) {
  if (user == kAbsent) return {};
  return stretch_of(histories, histories.offsets[user], histories.of(user).size());
}

UserEvents events_of(const Events& list) { return stretch_of(list, 0, list.items.size()); }

void add_event(Events& to, UserEvents from, size_t place) {
  to.append(*from.list, from.first + static_cast<int64_t>(place));
}

void add_user(Histories& to, UserEvents events) {
  if (events.list != nullptr) to.append(*events.list, events.first, std::ssize(events));
  to.end_user();
}

Histories renumbered(Histories histories, std::span<const int32_t> new_numbers) {
  for (int32_t& item : histories.items) item = new_numbers[item];
  return histories;
}

Overlap overlap_of(UserEvents earlier, UserEvents later) {
  Overlap overlap{std::vector<bool>(earlier.size()), std::vector<bool>(later.size())};
  if (earlier.size() == 0 || later.size() == 0) return overlap;
  const std::vector<Entry> olds = sorted_entries(earlier, -1);
  auto old = olds.begin();
  for (const Entry& entry : sorted_entries(later, 1)) {
    while (old != olds.end() && old->event < entry.event) ++old;
    if (old == olds.end() || old->event != entry.event) continue;
    overlap.earlier[(old++)->place] = true;
    overlap.later[entry.place] = true;
    ++overlap.size;
  }
  return overlap;
}

}  // namespace hyperclr
