#include "model/data/read/id_order.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "model/base/text.h"

namespace hyperclr {
namespace {

using Steps = std::set<std::pair<int32_t, int32_t>>;
using Precedes = bool (*)(std::string_view, std::string_view);

// As text, as numbers, and as a spreadsheet sorts.
constexpr Precedes kSortOrders[] = {[](std::string_view a, std::string_view b) { return a < b; },
                                    [](std::string_view a, std::string_view b) {
                                      return std::pair(a.size(), a) < std::pair(b.size(), b);
                                    },
                                    [](std::string_view a, std::string_view b) {
                                      return std::ranges::lexicographical_compare(
                                          a, b, {}, to_lower, to_lower);
                                    }};

Steps first_steps(const Histories& log) {
  constexpr int kMostSteps = 1 << 15;
  Steps steps;
  int seen = 0;
  for (int32_t user = 0; user < log.users(); ++user) {
    for (int64_t event = log.offsets[user] + 1; event < log.offsets[user + 1]; ++event) {
      if (log.time(event) != log.time(event - 1)) continue;
      if (log.items[event] == log.items[event - 1]) continue;
      steps.emplace(log.items[event - 1], log.items[event]);
      if (++seen == kMostSteps) return steps;
    }
  }
  return steps;
}

IdOrder weigh(const Steps& steps, const std::map<int32_t, int32_t>& ranks) {
  std::map<int32_t, std::array<int64_t, 2>> strides;  // by their size: how many fall and rise
  for (const auto& [from, to] : steps) {
    const int32_t stride = ranks.at(to) - ranks.at(from);
    ++strides[std::abs(stride)][stride > 0 ? 1 : 0];
  }
  // One stride over and over is a real series, such as episodes. Sorting leaves all sizes.
  const auto count = [](const auto& stride) { return stride.second[0] + stride.second[1]; };
  strides.erase(std::ranges::max_element(strides, {}, count));
  int64_t ways[2] = {};
  for (const auto& [size, counts] : strides) {
    for (const int way : {0, 1}) ways[way] += counts[way];
  }
  return {.steps = ways[0] + ways[1], .one_way = std::max(ways[0], ways[1])};
}

}  // namespace

IdOrder find_id_order(const Log& log) {
  const Steps steps = first_steps(log.histories);
  if (steps.empty()) return {};
  std::map<int32_t, int32_t> ranks;
  std::vector<int32_t> items;
  for (const auto& [from, to] : steps) {
    for (const int32_t item : {from, to}) {
      if (ranks.emplace(item, 0).second) items.push_back(item);
    }
  }
  IdOrder best;
  for (const Precedes precedes : kSortOrders) {
    std::ranges::sort(items, precedes,
                      [&](int32_t item) -> std::string_view { return log.item_ids[item]; });
    for (int32_t rank = 0; const int32_t item : items) ranks[item] = rank++;
    const IdOrder order = weigh(steps, ranks);
    if (order.holds_for(0) && order.one_way * best.steps >= best.one_way * order.steps)
      best = order;
  }
  return best;
}

}  // namespace hyperclr
