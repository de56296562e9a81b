#include "model/data/split.h"

#include <algorithm>

namespace hyperclr {

Split split_last(const Histories& log) {
  Split split;
  Histories& training = split.training;
  for (int32_t user = 0; user < log.users(); ++user) {
    const int64_t first = log.offsets[user];
    auto end = static_cast<int32_t>(log.offsets[user + 1]);
    if (end - first >= 3) {
      split.test.push_back({user, --end});
      split.valid.push_back({user, --end});
    }
    const auto copy = [&](const auto& from, auto& to) {
      to.insert(to.end(), from.begin() + first, from.begin() + end);
    };
    copy(log.items, training.items);
    if (!log.times.empty()) copy(log.times, training.times);
    training.offsets.push_back(static_cast<int64_t>(training.items.size()));
  }
  return split;
}

bool is_repeat(const Histories& log, Query query) {
  const auto target = log.items.begin() + query.end;
  return std::find(log.items.begin() + log.offsets[query.user], target, *target) != target;
}

}  // namespace hyperclr
