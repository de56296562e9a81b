#include "model/data/closeness.h"

#include <algorithm>
#include <cmath>

#include "kernels/common/portable.h"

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
    add_near(histories.offsets[user] + place, histories.offsets[user], histories.offsets[user + 1]);
  }
  return near_;
}

inline Closeness::Sums& Closeness::sums_of(int32_t item) {
  int32_t& slot = slots_[item];
  if (slot == 0) {
    slot = static_cast<int32_t>(sums_.size());
    sums_.emplace_back();
    near_.push_back(item);
  }
  return sums_[slot];
}

// The event's history is first .. end - 1.
inline void Closeness::add_near(int64_t event, int64_t first, int64_t end) {
  constexpr int64_t kReach = 128;  // within a moment, either way
  const auto& [numbers, steps, newness] = moments_;
  const auto newness_of = [&](int64_t at) {
    return moments_.newness.empty() ? 0 : static_cast<float>(moments_.newness[at]) / 255;
  };
  const std::vector<int32_t>& items = events_.histories.items;
  int64_t low = event;
  int64_t high = event;
  if (!numbers.empty()) {
    while (low > std::max(first, event - kReach) && numbers[low - 1] == numbers[event]) --low;
    while (high + 1 < std::min(end, event + kReach) && numbers[high + 1] == numbers[event]) ++high;
    const float share = 1 / std::sqrt(static_cast<float>(high - low + 1));
    for (int64_t other = low; other <= high; ++other) {
      if (other == event) continue;
      Sums& sums = sums_of(items[other]);
      sums.together += share;
      sums.lately += share * newness_of(other);
    }
  }
  if (!steps) low = high = event;
  const auto add = [&](int64_t other) {
    const int64_t offset = steps ? numbers[other] - numbers[event] : other - event;
    if (offset == 0) return;
    Sums& sums = sums_of(items[other]);
    const auto distance = static_cast<double>(std::abs(offset));
    (offset > 0 ? sums.after : sums.before) += 1 / distance;
    sums.lately += newness_of(other) / std::sqrt(static_cast<float>(distance));
    sums.pairs += 1;
    sums.distance += distance;
    if (distance == 1) ++(offset > 0 ? sums.just_after : sums.just_before);
  };
  for (int64_t other = std::max(first, low - window_); other < low; ++other) add(other);
  for (int64_t other = high + 1; other < std::min(end, high + window_ + 1); ++other) add(other);
}

}  // namespace hyperclr
