// Finds the events that two lists of one user have in common.
#pragma once

#include "model/data/log.h"

namespace hyperclr {

// One user's events, oldest first.
struct UserEvents {
  const Events* list = nullptr;  // holds them, from its event `first` on
  int64_t first = 0;
  std::span<const int32_t> items;
  std::span<const int64_t> times;  // empty without times

  size_t size() const { return items.size(); }
  int64_t time(size_t place) const { return times.empty() ? 0 : times[place]; }
};

// A user numbered kAbsent has none.
UserEvents events_of(const Histories& histories, int32_t user);
// A list that is one user's.
UserEvents events_of(const Events& list);

void add_event(Events& to, UserEvents from, size_t place);
void add_user(Histories& to, UserEvents events);

// With new_numbers[item] in place of each item.
Histories renumbered(Histories histories, std::span<const int32_t> new_numbers);

// For each event of either list, whether the other holds it too.
struct Overlap {
  std::vector<bool> earlier;
  std::vector<bool> later;
  int64_t size = 0;
};

// Pairs events that agree in item and time, in whatever order, each at most once. Where there is a
// choice, the end of the earlier list meets the start of the later.
Overlap overlap_of(UserEvents earlier, UserEvents later);

}  // namespace hyperclr
