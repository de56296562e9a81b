// Finds the events that two lists of one user have in common.
#pragma once

#include "model/data/log.h"

namespace hyperclr {

// One user's events, oldest first.
struct UserEvents {
  std::span<const int32_t> items;
  std::span<const int64_t> times;  // empty without times

  size_t size() const { return items.size(); }
  int64_t time(size_t place) const { return times.empty() ? 0 : times[place]; }
};

// A user numbered kAbsent has none.
UserEvents events_of(const Histories& histories, int32_t user);

// Appends an event to the user who is being added, and ends that user's history.
void add_event(Histories& histories, UserEvents from, size_t place);
void end_user(Histories& histories);
void add_user(Histories& histories, UserEvents events);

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
