#include "model/data/read/ties.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/common/random.h"
#include "model/data/read/id_table.h"

namespace hyperclr {
namespace {

constexpr int64_t kMinRecurringPairs = 200;
constexpr int64_t kMinPercentOneWay = 85;  // shuffled ties reach 75 at most

// These bound the time and the memory that the evidence takes.
constexpr size_t kPairReach = 8;
constexpr size_t kMaxSightings = size_t{1} << 21;

constexpr uint64_t kShuffleSeed = 1;

// Calls visit(place in the history, items) for each run of two or more events at one time.
template <class Visit>
void for_each_tie(Histories& histories, int32_t user, Visit visit) {
  const int64_t begin = histories.offsets[user];
  const int64_t end = histories.offsets[user + 1];
  for (int64_t first = begin, last = begin; first < end; first = last) {
    while (last < end && histories.times[last] == histories.times[first]) ++last;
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
std::vector<uint64_t> sorted_sightings(Histories& histories) {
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

// Keyed by user id and place alone, so neither the items nor the other users change a draw.
void shuffle_ties(Log& log) {
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    const Random random = Random(kShuffleSeed, Draw::ties).with(hash_id(log.user_ids[user]));
    for_each_tie(log.histories, user, [&](int64_t place, std::span<int32_t> items) {
      for (uint32_t i = 1; i < items.size(); ++i) {
        std::swap(items[i], items[random.below(i + 1, place + i)]);
      }
    });
  }
  log.ties_shuffled = true;
}

}  // namespace

void order_ties(Log& log, const ReadOptions& options, const Note& note) {
  const Ties rule = options.ties;
  if (rule == Ties::file) return;
  if (log.histories.times.empty()) {
    if (rule == Ties::shuffle) note("The log has no times, so it has no ties to shuffle.");
    return;
  }
  if (rule == Ties::automatic) {
    const auto [pairs, percent] = weigh(sorted_sightings(log.histories));
    if (pairs < kMinRecurringPairs && options.precedent.ties_shuffled) {
      note("Shuffled the events that share a time, as in the earlier log. --ties file keeps them.");
      return shuffle_ties(log);
    }
    if (pairs < kMinRecurringPairs || percent < kMinPercentOneWay) return;
    note(fmt::format(
        "Shuffled the events that share a time, as the log lists them in a fixed item order, which "
        "inflates scores: {} recurring pairs keep one direction {}% of the time. --ties file keeps "
        "that order.",
        pairs, percent));
  }
  shuffle_ties(log);
}

}  // namespace hyperclr
