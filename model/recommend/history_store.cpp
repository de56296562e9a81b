#include "model/recommend/history_store.h"

#include <algorithm>
#include <numeric>

#include "kernels/time/time.h"

namespace hyperclr {

void merge_by_time(Events& history, const Events& more) {
  history.append(more, 0, more.size());
  const auto time = [&](uint32_t event) {
    return history.times[event] == kUnknownTime ? INT64_MAX : history.times[event];
  };
  if (!more.timed()) return;
  std::vector<uint32_t> order(history.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(order, {}, time)) return;
  std::ranges::sort(order, {}, [&](uint32_t event) { return std::pair(time(event), event); });
  history.reorder(0, order);
}

Events HistoryStore::events_of(int32_t user) const {
  Events events;
  if (user < logged_.users()) {
    events.append(logged_, logged_.offsets[user], std::ssize(logged_.of(user)));
  }
  if (const auto more = added_.find(user); more != added_.end())
    merge_by_time(events, more->second);
  return events;
}

void HistoryStore::add(std::string_view user, const Events& events) {
  added_[users_.number(user)].append(events, 0, events.size());
}

}  // namespace hyperclr
