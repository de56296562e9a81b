// Finds the events that overlapping rows and files share.
#pragma once

#include <algorithm>
#include <span>

#include "model/data/log.h"

namespace hyperclr {

inline bool starts_with(std::span<const int32_t> whole, std::span<const int32_t> part) {
  return part.size() <= whole.size() && std::ranges::equal(whole.first(part.size()), part);
}

inline bool ends_with(std::span<const int32_t> whole, std::span<const int32_t> part) {
  return part.size() <= whole.size() && std::ranges::equal(whole.last(part.size()), part);
}

// An event counts as often as the file that has it most often holds it. This gives the other
// copies the time kNoTime, and returns their number. `files` tells each event's file, and rises
// among tied events.
size_t mark_shared_events(Histories& histories, std::span<const int32_t> files);

// Without times only the order shows an overlap. Returns the length of the longest run of events
// that both ends at `boundary` and starts there, or 0 if that is so short as to be chance.
size_t overlap_at(size_t boundary, std::span<const int32_t> users, std::span<const int32_t> items);

}  // namespace hyperclr
