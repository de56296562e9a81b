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

std::span<int32_t> Closeness::gather(int32_t i) {
  for (const int32_t j : near_) sums_[j] = {};
  near_.clear();
  const Histories& histories = events_.histories;
  for (const auto [user, place] : events_.of(i)) {
    const int64_t event = histories.offsets[user] + place;
    const int64_t first = std::max(histories.offsets[user], event - window_);
    const int64_t end = std::min(histories.offsets[user + 1], event + window_ + 1);
    for (int64_t other = first; other < end; ++other) {
      if (other != event) add(event, other);
    }
  }
  return near_;
}

void Closeness::add(int64_t event, int64_t other) {
  const Histories& histories = events_.histories;
  const int32_t item = histories.items[other];
  const int64_t offset = other - event;
  Sums& sums = sums_[item];
  if (sums.pairs == 0) near_.push_back(item);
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
