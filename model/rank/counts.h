// What a log says outright of its items. The ranker and the simple rules read nothing else of it.
#pragma once

#include <array>

#include "model/data/read/limits.h"
#include "model/rank/baskets.h"
#include "model/rank/links.h"
#include "model/settings/settings.h"

namespace hyperclr {

// An item counts once in a step, and a return does not count. Each count c is held as log(1 + c).
struct ItemCounts {
  // The newest parts of a log with times: a quarter of its events, a twelfth, and so on.
  static constexpr std::array kWindows{4, 12, 32, 128, 512};

  float steps;
  float users;
  float targets;
  float returns;
  std::array<float, 2> faded;                 // by 0.5 and by 0.8 for each later step of the user
  std::array<float, kWindows.size()> lately;  // where a user's repeats count for less
  float age;                                  // of its first event; see Counts::elapsed()
  float silence;                              // since its last
  float repeat_odds;  // the logarithm of the chance that a step with it is followed by another
};

struct Counts {
  std::vector<ItemCounts> items;
  std::vector<float> trends;  // each item's share of what is wanted now
  Links links;
  Baskets baskets;
  // For each type of event, the chance that its item is among the user's next targets.
  std::vector<float> follow_rates = std::vector<float>(kMaxEventTypes + 1);
  int64_t now = 0;      // the time that the events have reached; a few stray ones do not move it
  int64_t horizon = 1;  // how long the newest tenth of them took
  std::vector<int32_t> trending;  // the first few thousand items by their trends

  // A span of time, on a scale that is linear near 0 and logarithmic from a tenth of the horizon.
  float elapsed(int64_t from, int64_t to) const;
  void find_trending();
};

// The number of threads changes no bit.
Counts count_events(const Histories& events, int32_t items, const Protocol& protocol,
                    const Settings& settings, int threads = 1);

LinkLimits link_limits(const Settings& settings, int32_t items);

}  // namespace hyperclr
