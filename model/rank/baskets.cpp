#include "model/rank/baskets.h"

#include <cmath>

namespace hyperclr {
namespace {

struct Moment {
  int64_t time;
  int64_t first;
  int64_t end;
};

std::vector<Moment> newest_first(const Histories& log) {
  constexpr int64_t kLongest = 256;
  std::vector<Moment> all;
  std::vector<int64_t> starts;
  for (int32_t user = 0; user < log.users(); ++user) {
    Protocol{.by_moments = true}.find_steps(log, log.offsets[user], log.offsets[user + 1], starts);
    for (size_t step = 1; step < starts.size(); ++step) {
      const int64_t end = starts[step];
      const int64_t first = std::max(starts[step - 1], end - kLongest);
      if (end - first > 1) all.push_back({log.time(end - 1), first, end});
    }
  }
  std::ranges::sort(all, std::greater{}, [](Moment it) { return std::pair(it.time, it.end); });
  return all;
}

}  // namespace

void Baskets::index(int32_t item_count) {
  constexpr int32_t kMostOfAnItem = 400;
  std::vector<int32_t> counts;
  of_item.offsets = group_by_key(item_count, of_item.columns, [&](auto visit) {
    counts.assign(item_count, 0);
    for (int32_t basket = 0; basket < items.rows(); ++basket) {
      for (const int32_t item : items.row(basket)) {
        if (counts[item]++ < kMostOfAnItem) visit(item, basket);
      }
    }
  });
}

Baskets find_baskets(const Histories& log, const Protocol& protocol, int32_t items, int64_t now,
                     int64_t horizon) {
  constexpr size_t kMostEntries = 4'000'000;
  Baskets baskets;
  auto& [offsets, all, no_values] = baskets.items;
  for (const auto [time, first, end] : newest_first(log)) {
    if (all.size() > kMostEntries) break;
    for (int64_t event = first; event < end; ++event) {
      if (!protocol.is_return(log, event)) all.push_back(log.items[event]);
    }
    const auto own = all.begin() + offsets.back();
    std::sort(own, all.end());
    all.erase(std::unique(own, all.end()), all.end());
    const int64_t size = std::ssize(all) - offsets.back();
    if (size < 2) {
      all.resize(offsets.back());
      continue;
    }
    const float age =
        static_cast<float>(std::max<int64_t>(now - time, 0)) / static_cast<float>(horizon);
    offsets.push_back(std::ssize(all));
    baskets.weights.push_back(1 / std::sqrt(std::sqrt(1 + age) * static_cast<float>(size)));
  }
  baskets.index(items);
  return baskets;
}

}  // namespace hyperclr
