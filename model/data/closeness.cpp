#include "model/data/closeness.h"

#include <algorithm>

#include "kernels/ranking/blend.h"

namespace hyperclr {

ItemEvents::ItemEvents(const Histories& log, int32_t items) : histories(log) {
  offsets = group_by_key(items, events, [&](auto visit) {
    for (int32_t user = 0; user < log.users(); ++user) {
      for (int32_t place = 0; const int32_t item : log.of(user)) visit(item, Event{user, place++});
    }
  });
}

// An item's events lie anywhere in the log. Each request here makes the next one's address known.
// GCC would drop a call of a function that only prefetches.
INLINE void Closeness::look_ahead(size_t entry) const {
  constexpr int64_t kLine = 16;
  if (entry + 8 >= events_.events.size()) return;
  const Histories& log = events_.histories;
  prefetch(&log.offsets[events_.events[entry + 8].user]);
  const auto near = [&](size_t later) {
    const auto [user, place] = events_.events[later];
    return std::pair(log.offsets[user] + std::max(place - window_, 0),
                     std::min(log.offsets[user] + place + window_ + 1, log.offsets[user + 1]));
  };
  for (auto [event, end] = near(entry + 4); event < end + kLine - 1; event += kLine) {
    prefetch(&log.items[std::min(event, end - 1)]);
  }
  for (auto [event, end] = near(entry + 1); event < end; ++event)
    prefetch(&slots_[log.items[event]]);
}

std::span<int32_t> Closeness::gather(int32_t i) {
  for (const int32_t j : near_) slots_[j] = 0;
  sums_.resize(1);
  near_.clear();
  const Histories& histories = events_.histories;
  for (int64_t entry = events_.offsets[i]; entry < events_.offsets[i + 1]; ++entry) {
    look_ahead(entry);
    const auto [user, place] = events_.events[entry];
    const int64_t event = histories.offsets[user] + place;
    const int64_t first = std::max(histories.offsets[user], event - window_);
    const int64_t end = std::min(histories.offsets[user + 1], event + window_ + 1);
    for (int64_t other = first; other < end; ++other) {
      if (other != event) add(event, other);
    }
  }
  return near_;
}

inline void Closeness::add(int64_t event, int64_t other) {
  const Histories& histories = events_.histories;
  const int32_t item = histories.items[other];
  const int64_t offset = other - event;
  int32_t& slot = slots_[item];
  if (slot == 0) {
    slot = static_cast<int32_t>(sums_.size());
    sums_.emplace_back();
    near_.push_back(item);
  }
  Sums& sums = sums_[slot];
  const auto distance = static_cast<double>(std::abs(offset));
  (offset > 0 ? sums.after : sums.before) += 1 / distance;
  sums.pairs += 1;
  sums.distance += distance;
  if (distance == 1) ++(offset > 0 ? sums.just_after : sums.just_before);
  if (!moment_) return;
  if (are_together(histories.times[event], histories.times[other], *moment_)) {
    ++sums.together;
  } else if (offset > 0) {
    sums.later += static_cast<float>(1 / distance);
  }
}

}  // namespace hyperclr
