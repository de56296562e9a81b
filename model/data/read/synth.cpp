#include "model/data/read/synth.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "include/hyperclr/errors.h"
#include "kernels/common/random.h"
#include "model/base/phrase.h"
#include "model/data/read/dates.h"
#include "model/data/read/event_collector.h"
#include "model/data/read/limits.h"

namespace hyperclr {
namespace {

constexpr int64_t kShortestHistory = 5;  // as in the usual benchmarks, if there are events enough
constexpr int32_t kItemsPerTopic = 50;
constexpr int32_t kSuccessors = 4;

// The next item is a successor of the last, or from the user's own topic, or else from anywhere.
constexpr float kSuccessorShare = 0.55F;
constexpr float kTopicShare = 0.25F;
constexpr int kTriesForUnseen = 8;

constexpr int64_t kFirstSecond = 1'672'531'200;  // 2023-01-01
constexpr uint32_t kDay = 86'400;
constexpr float kNewVisitShare = 0.3F;

enum Stream : uint64_t { kLengths, kLinks, kTastes, kChoices, kTimes, kCover };

// One of 0 .. count - 1, with a probability that falls as rank^(-2/3).
int32_t skewed(int32_t count, double uniform) {
  return static_cast<int32_t>(count * uniform * uniform * uniform);
}

// Random::uniform has 24 bits, too few to reach every item of a large catalogue.
double fine_uniform(Random random, uint32_t counter) { return random.bits(counter) * 0x1p-32; }

// Everyone gets the shortest history, and the other events are dealt by heavy-tailed weights.
std::vector<int64_t> history_offsets(const SynthOptions& options, Random random) {
  std::vector<double> reach(options.users);
  for (int32_t user = 0; user < options.users; ++user) {
    reach[user] = 1 / std::sqrt(1.001 - random.uniform(user)) - 0.99;
  }
  std::partial_sum(reach.begin(), reach.end(), reach.begin());

  const int64_t shortest = std::min(kShortestHistory, options.events / options.users);
  const auto spare = static_cast<double>(options.events - shortest * options.users);
  std::vector<int64_t> offsets{0};
  for (int32_t user = 0; user < options.users; ++user) {
    offsets.push_back(shortest * (user + 1) + std::llround(spare * (reach[user] / reach.back())));
  }
  return offsets;
}

// Item 0 is the most popular. Topic t holds the items t, t + topics, t + 2 topics, ...
class Catalogue {
 public:
  Catalogue(int32_t items, Random links)
      : items_(items), topics_(std::max(1, items / kItemsPerTopic)), links_(links) {}

  int32_t any(double uniform) const { return skewed(items_, uniform); }

  int32_t in_topic_of(int32_t item, double uniform) const {
    const int32_t topic = item % topics_;
    return topic + topics_ * skewed(ceil_div(items_ - topic, topics_), uniform);
  }

  int32_t successor(int32_t item, double uniform) const {
    const double link = fine_uniform(links_.with(item), skewed(kSuccessors, uniform));
    return in_topic_of(item, std::sqrt(link));  // less skewed, or all would lead to the same few
  }

 private:
  int32_t items_;
  int32_t topics_;
  Random links_;
};

int32_t draw_item(const Catalogue& catalogue, int32_t favourite, int32_t last, Random random) {
  const float source = random.uniform(0);
  const double pick = fine_uniform(random, 1);
  if (source < kSuccessorShare) return catalogue.successor(last, pick);
  if (source < kSuccessorShare + kTopicShare) return catalogue.in_topic_of(favourite, pick);
  return catalogue.any(pick);
}

std::vector<int32_t> draw_items(std::span<const int64_t> offsets, int32_t count, Random random) {
  const Catalogue catalogue(count, random.with(kLinks));
  std::vector<int32_t> items(offsets.back());
  std::vector<int32_t> last_user(count, -1);
  for (int32_t user = 0; std::cmp_less(user + 1, offsets.size()); ++user) {
    const int32_t favourite = catalogue.any(fine_uniform(random.with(kTastes), user));
    int32_t last = favourite;
    for (int64_t event = offsets[user]; event < offsets[user + 1]; ++event) {
      const Random choices = random.with(kChoices).with(event);
      for (int attempt = 0; attempt < kTriesForUnseen; ++attempt) {
        items[event] = draw_item(catalogue, favourite, last, choices.with(attempt));
        if (last_user[items[event]] != user) break;
      }
      last = items[event];
      last_user[last] = user;
    }
  }
  return items;
}

// Each item that was never drawn takes the place of one that has other events.
void use_every_item(std::span<int32_t> items, int32_t count, Random random) {
  std::vector<int32_t> uses(count);
  for (const int32_t item : items) ++uses[item];

  // A stride that shares no factor with the length visits each event once, well scattered.
  size_t stride = items.size() * 618 / 1000;
  while (std::gcd(stride, items.size()) != 1) ++stride;
  size_t event = random.below(items.size(), 0);
  for (int32_t item = 0; item < count; ++item) {
    if (uses[item] > 0) continue;
    while (uses[items[event]] < 2) event = (event + stride) % items.size();
    --uses[std::exchange(items[event], item)];
    ++uses[item];
  }
}

// Visits of a few minutes, days apart. No two of a user's events tie.
std::vector<int64_t> draw_times(std::span<const int64_t> offsets, Random random) {
  std::vector<int64_t> times(offsets.back());
  for (size_t user = 0; user + 1 < offsets.size(); ++user) {
    const int64_t length = offsets[user + 1] - offsets[user];
    const auto longest_pause =
        static_cast<uint32_t>(std::min<int64_t>(14, 2000 / length) * kDay + 600);
    int64_t second = kFirstSecond + random.with(user).below(365 * kDay, 2);
    for (int64_t event = offsets[user]; event < offsets[user + 1]; ++event) {
      const Random pause = random.with(event);
      second += 1 + pause.below(pause.uniform(0) < kNewVisitShare ? longest_pause : 600, 1);
      times[event] = second * kSecond;
    }
  }
  return times;
}

void check(const SynthOptions& options) {
  if (options.users < 1 || options.items < 1) {
    throw UsageError(phrase("`users` and `items` must be at least 1"));
  }
  if (options.events < options.users || std::cmp_greater(options.events, kMaxEventsOfId)) {
    throw UsageError(phrase("`events` must be from {}, one for each user, to {}", options.users,
                            kMaxEventsOfId));
  }
}

}  // namespace

Log synthesize(const SynthOptions& options) {
  check(options);
  const Random random(options.seed, Draw::synth);
  const auto item_count = static_cast<int32_t>(std::min<int64_t>(options.items, options.events));
  const std::vector<int64_t> offsets = history_offsets(options, random.with(kLengths));
  std::vector<int32_t> items = draw_items(offsets, item_count, random);
  use_every_item(items, item_count, random.with(kCover));

  EventCollector events;
  for (int32_t user = 0; user < options.users; ++user) {
    const std::string id = std::to_string(user + 1);
    for (int64_t event = offsets[user]; event < offsets[user + 1]; ++event) {
      events.add(id, std::to_string(items[event] + 1));
    }
  }
  events.add_times(draw_times(offsets, random.with(kTimes)));
  return std::move(events).into_log(/*note=*/{});
}

}  // namespace hyperclr
