#include "model/data/read/overlap.h"

#include <algorithm>
#include <vector>

#include "model/data/read/event_collector.h"

namespace hyperclr {

size_t mark_shared_events(Histories& histories, std::span<const int32_t> files) {
  const auto& offsets = histories.offsets;
  const auto& items = histories.items;
  auto& times = histories.times;
  // For each item: the tie in which it was last seen, and how often there.
  struct Seen {
    int64_t tie = -1;
    int32_t file = 0;
    int32_t in_file = 0;
    int32_t kept = 0;
  };
  std::vector<Seen> seen(std::ranges::max(items) + 1);
  size_t marked = 0;
  for (int32_t user = 0; user < histories.users(); ++user) {
    const int64_t end = offsets[user + 1];
    for (int64_t first = offsets[user], last = first; first < end; first = last) {
      while (last < end && times[last] == times[first]) ++last;
      if (files[first] == files[last - 1] || times[first] == kNoTime) continue;
      for (int64_t event = first; event < last; ++event) {
        Seen& item = seen[items[event]];
        if (item.tie != first) item = {.tie = first};
        item.in_file = item.file == files[event] ? item.in_file + 1 : 1;
        item.file = files[event];
        if (item.in_file > item.kept) {
          ++item.kept;
        } else {
          times[event] = kNoTime;
          ++marked;
        }
      }
    }
  }
  return marked;
}

// Knuth, Morris and Pratt's search, for the later events in the end of the earlier ones.
size_t overlap_at(size_t boundary, std::span<const int32_t> users, std::span<const int32_t> items) {
  const size_t longest = std::min(boundary, users.size() - boundary);
  std::vector<size_t> border(longest + 1);
  const auto extend = [&](size_t matched, size_t event) {
    for (;; matched = border[matched]) {
      const size_t next = boundary + matched;
      if (users[event] == users[next] && items[event] == items[next]) return matched + 1;
      if (matched == 0) return matched;
    }
  };
  for (size_t length = 1; length < longest; ++length) {
    border[length + 1] = extend(border[length], boundary + length);
  }
  size_t matched = 0;
  for (size_t event = boundary - longest; event < boundary; ++event) {
    matched = extend(matched, event);
  }
  return matched > 1 ? matched : 0;
}

}  // namespace hyperclr
