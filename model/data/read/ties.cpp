#include "model/data/read/ties.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <vector>

#include "kernels/common/random.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/id_table.h"

namespace hyperclr {
namespace {

constexpr int64_t kMinRecurringPairs = 200;
constexpr int64_t kMinPercentOneWay = 85;  // shuffled ties reach 75 at most

// These bound the time and the memory that the evidence takes.
constexpr size_t kPairReach = 8;
constexpr size_t kMaxSightings = size_t{1} << 21;

constexpr uint64_t kShuffleSeed = 1;

// Calls visit(place in the history, items) for each run of two or more events at one time. A
// history without times is one run.
template <class Visit>
void for_each_tie(const Histories& histories, int32_t user, Visit visit) {
  const int64_t begin = histories.offsets[user];
  const int64_t end = histories.offsets[user + 1];
  for (int64_t first = begin, last = begin; first < end; first = last) {
    while (last < end && histories.time(last) == histories.time(first)) ++last;
    if (last - first > 1) {
      visit(first - begin, std::span(histories.items).subspan(first, last - first));
    }
  }
}

// The two items, then in the lowest bit which came first.
uint64_t sighting(uint64_t earlier, uint64_t later) {
  return std::min(earlier, later) << 32 | std::max(earlier, later) << 1 | (earlier < later ? 1 : 0);
}

// A user counts once for a pair and a direction, or one repetitive history would look like a rule.
std::vector<uint64_t> sorted_sightings(const Histories& histories) {
  std::vector<uint64_t> all;
  std::vector<uint64_t> own;
  for (int32_t user = 0; user < histories.users() && all.size() < kMaxSightings; ++user) {
    own.clear();
    for_each_tie(histories, user, [&](int64_t /*place*/, std::span<const int32_t> items) {
      for (size_t later = 1; later < items.size() && own.size() < kMaxSightings; ++later) {
        for (size_t earlier = later - std::min(later, kPairReach); earlier < later; ++earlier) {
          if (items[earlier] != items[later]) own.push_back(sighting(items[earlier], items[later]));
        }
      }
    });
    std::ranges::sort(own);
    all.insert(all.end(), own.begin(), std::unique(own.begin(), own.end()));
  }
  std::ranges::sort(all);
  return all;
}

struct Evidence {
  int64_t recurring_pairs = 0;
  int64_t percent_one_way = 0;  // their sightings that go the pair's commoner way
};

Evidence weigh(std::span<const uint64_t> sightings) {
  int64_t pairs = 0;
  int64_t total = 0;
  int64_t one_way = 0;
  for (size_t first = 0, last = 0; first < sightings.size(); first = last) {
    int64_t ways[2] = {};
    while (last < sightings.size() && sightings[last] >> 1 == sightings[first] >> 1) {
      ++ways[sightings[last++] & 1];
    }
    if (last - first < 2) continue;
    ++pairs;
    total += ways[0] + ways[1];
    one_way += std::max(ways[0], ways[1]);
  }
  return {pairs, total == 0 ? 0 : 100 * one_way / total};
}

// Whether events are listed by item id, judged by the distinct steps from one item to the next
// within a tie, or in a log without times.
struct IdOrder {
  int64_t steps = 0;
  int64_t one_way = 0;  // those that go the commoner way, in the sort order that fits best

  // There must be too many steps for chance.
  bool holds_for(int64_t percent) const { return steps >= 30 && 100 * one_way >= percent * steps; }
};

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

IdOrder weigh_strides(const Steps& steps, const std::map<int32_t, int32_t>& ranks) {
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
    const IdOrder order = weigh_strides(steps, ranks);
    if (order.holds_for(0) && order.one_way * best.steps >= best.one_way * order.steps)
      best = order;
  }
  return best;
}

// Keyed by user id and place alone, so neither the items nor the other users change a draw.
void shuffle_ties(Log& log) {
  std::vector<uint32_t> order;
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    const Random random = Random(kShuffleSeed, Draw::ties).with(hash_id(log.user_ids[user]));
    for_each_tie(log.histories, user, [&](int64_t place, std::span<const int32_t> items) {
      order.resize(items.size());
      std::iota(order.begin(), order.end(), 0);
      for (uint32_t i = 1; i < order.size(); ++i) {
        std::swap(order[i], order[random.below(i + 1, place + i)]);
      }
      log.histories.reorder(log.histories.offsets[user] + place, order);
    });
  }
  log.ties_shuffled = true;
}

// Only a sort leaves no exception. A true order may come close, if ids are given out in turn.
void order_untimed(Log& log, const ReadOptions& options, const Note& note) {
  const IdOrder order = find_id_order(log);
  if (order.holds_for(100) && options.may_shuffle_untimed) {
    note(phrase(
        "Shuffled each user's events, as the log has no times and is sorted by item id, which a "
        "model would learn as if it were time. Add times if there are any. `ties=file` keeps the "
        "order."));
    shuffle_ties(log);
  } else if (order.holds_for(95)) {
    note(
        "The log has no times and seems sorted by item id, which a model learns as if it were "
        "time, and which inflates scores. Add times if there are any.");
  } else if (options.ties == Ties::shuffle) {
    note("The log has no times, so it has no ties to shuffle.");
  }
}

// Why the ties are to be shuffled, or an empty text.
std::string reason_to_shuffle(const Log& log, const Precedent& precedent) {
  const auto [pairs, percent] = weigh(sorted_sightings(log.histories));
  if (pairs >= kMinRecurringPairs && percent >= kMinPercentOneWay) {
    return fmt::format(
        "as the log lists them in a fixed item order, which inflates scores: {} "
        "recurring pairs keep one direction {}% of the time",
        pairs, percent);
  }
  if (find_id_order(log).holds_for(kMinPercentOneWay)) {
    return "as the log sorts them by item id, which inflates scores";
  }
  return pairs < kMinRecurringPairs && precedent.ties_shuffled ? "as in the earlier log" : "";
}

}  // namespace

void order_ties(Log& log, const ReadOptions& options, const Note& note) {
  if (options.ties == Ties::file) return;
  if (!log.histories.timed()) return order_untimed(log, options, note);
  if (options.ties == Ties::automatic) {
    const std::string reason = reason_to_shuffle(log, options.precedent);
    if (reason.empty()) return;
    note(phrase("Shuffled the events that share a time, {}. `ties=file` keeps their order.",
                reason));
  }
  shuffle_ties(log);
}

}  // namespace hyperclr
