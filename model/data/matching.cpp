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

}  // namespace

UserEvents events_of(const Histories& histories, int32_t user) {
  if (user == kAbsent) return {};
  const auto items = histories.of(user);
  if (histories.times.empty()) return {items, {}};
  return {items, std::span(histories.times).subspan(histories.offsets[user], items.size())};
}

void add_event(Histories& histories, UserEvents from, size_t place) {
  histories.items.push_back(from.items[place]);
  if (!from.times.empty()) histories.times.push_back(from.times[place]);
}

void end_user(Histories& histories) { histories.offsets.push_back(std::ssize(histories.items)); }

void add_user(Histories& histories, UserEvents events) {
  for (size_t place = 0; place < events.size(); ++place) add_event(histories, events, place);
  end_user(histories);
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
