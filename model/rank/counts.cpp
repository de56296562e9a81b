#include "model/rank/counts.h"

#include <cmath>
#include <numeric>

#include "model/base/stop.h"
#include "model/settings/automatic.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

constexpr size_t kWindows = ItemCounts::kWindows.size();

// Sets the times of `counts`, and returns where each of the newest parts starts.
std::array<int64_t, kWindows> find_windows(const Histories& events, Counts& counts) {
  constexpr int64_t kSample = 1 << 20;
  std::array<int64_t, kWindows> starts{};
  starts.fill(INT64_MAX);
  if (!events.timed()) return starts;
  std::vector<int64_t> times;
  for (int64_t event = 0; event < events.size(); event += 1 + events.size() / kSample) {
    times.push_back(events.times[event]);
  }
  std::ranges::sort(times);
  const auto start_of = [&](size_t part) { return times[times.size() - 1 - times.size() / part]; };
  std::ranges::transform(ItemCounts::kWindows, starts.begin(), start_of);
  counts.now = start_of(std::min<size_t>(1000, std::max<size_t>(times.size() / 2, 2)));
  counts.horizon = std::max<int64_t>(counts.now - start_of(10), 1);
  return starts;
}

// Adds up plain counts, a history at a time from its newest step.
class Tally {
 public:
  Tally(const Histories& events, const Protocol& protocol, Counts& counts)
      : events_(events),
        protocol_(protocol),
        counts_(counts),
        windows_(find_windows(events, counts)),
        marks_(counts.items.size()) {}

  void add_user(int32_t user) {
    protocol_.find_steps(events_, events_.offsets[user], events_.offsets[user + 1], starts_);
    std::array<float, 2> fading{1, 1};
    int64_t next_wanted = kNever;  // the start of the next step that has a target
    for (size_t step = starts_.size() - 1; step-- > 0;
         fading = {0.5F * fading[0], 0.8F * fading[1]}) {
      const int64_t start = starts_[step];
      for (int64_t event = start; event < starts_[step + 1]; ++event) {
        if (next_wanted != kNever) add_follower(event, next_wanted);
        add_event(event, start, fading);
      }
      for (int64_t event = start; event < starts_[step + 1]; ++event) {
        if (!protocol_.is_target(events_, event)) continue;
        const int32_t item = events_.items[event];
        counts_.items[item].targets += std::exchange(marks_[item].wanted, start) != start ? 1 : 0;
        next_wanted = start;
      }
    }
  }

  void finish() {
    double steps = 0;
    double repeats = 0;
    for (const ItemCounts& item : counts_.items) {
      steps += item.steps;
      repeats += item.steps - item.users;
    }
    const double usual = (repeats + 0.01) / (steps + 1);
    for (size_t at = 0; at < marks_.size(); ++at) finish(counts_.items[at], marks_[at], usual);
    const double overall = (followed_[0] + 0.01) / (met_[0] + 1);
    for (size_t type = 0; type < met_.size(); ++type) {
      counts_.follow_rates[type] =
          static_cast<float>((followed_[type] + kDoubt * overall) / (met_[type] + kDoubt));
    }
  }

 private:
  static constexpr int64_t kNever = -1;
  static constexpr double kDoubt = 10;  // a rate starts from so many events at the usual one

  struct Marks {
    int64_t counted = kNever;  // the starts of the steps in which it was last met
    int64_t wanted = kNever;
    int64_t first_time = INT64_MAX;
    int64_t last_time = INT64_MIN;
  };

  // The unknown type stands for all.
  void add_follower(int64_t event, int64_t next_wanted) {
    const double followed = marks_[events_.items[event]].wanted == next_wanted ? 1 : 0;
    const uint8_t type = events_.type(event);
    ++met_[0];
    followed_[0] += followed;
    if (type == 0) return;
    ++met_[type];
    followed_[type] += followed;
  }

  void add_event(int64_t event, int64_t start, std::array<float, 2> fading) {
    constexpr float kRepeatShare = 0.3F;
    ItemCounts& item = counts_.items[events_.items[event]];
    Marks& marks = marks_[events_.items[event]];
    if (protocol_.is_return(events_, event)) {
      ++item.returns;
      return;
    }
    if (marks.counted == start) return;
    const bool is_latest = std::exchange(marks.counted, start) < starts_.front();
    const int64_t time = events_.time(event);
    ++item.steps;
    item.users += is_latest ? 1 : 0;
    for (const int k : {0, 1}) item.faded[k] += fading[k];
    for (size_t k = 0; k < kWindows && time >= windows_[k]; ++k) {
      item.lately[k] += is_latest ? 1 : kRepeatShare;
    }
    marks.first_time = std::min(marks.first_time, time);
    marks.last_time = std::max(marks.last_time, time);
  }

  void finish(ItemCounts& item, const Marks& marks, double usual_repeats) const {
    item.repeat_odds = static_cast<float>(
        std::log((item.steps - item.users + kDoubt * usual_repeats) / (item.steps + kDoubt)));
    if (item.steps > 0) {
      item.age = counts_.elapsed(std::min(marks.first_time, counts_.now), counts_.now);
      item.silence = counts_.elapsed(std::min(marks.last_time, counts_.now), counts_.now);
    }
    for (float* count : {&item.steps, &item.users, &item.targets, &item.returns}) {
      *count = std::log1p(*count);
    }
    for (float& count : item.faded) count = std::log1p(count);
    for (float& count : item.lately) count = std::log1p(count);
  }

  const Histories& events_;
  const Protocol& protocol_;
  Counts& counts_;
  std::array<int64_t, kWindows> windows_;
  std::vector<Marks> marks_;
  std::vector<int64_t> starts_;
  std::array<double, kMaxEventTypes + 1> met_{};
  std::array<double, kMaxEventTypes + 1> followed_{};
};

}  // namespace

float Counts::elapsed(int64_t from, int64_t to) const {
  return std::asinh(10 * static_cast<float>(to - from) / static_cast<float>(horizon));
}

void Counts::find_trending() {
  constexpr int64_t kMost = 4096;
  std::vector<int32_t> order(trends.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int32_t item) { return !(trends[item] > 0); });
  const auto end = order.begin() + std::min(kMost, std::ssize(order));
  std::ranges::partial_sort(order, end, {}, [&](int32_t i) { return std::pair(-trends[i], i); });
  trending.assign(order.begin(), end);
}

LinkLimits link_limits(const Settings& settings, int32_t items) {
  if (model_of(settings).needs.ranker)
    return {settings.graph_window, settings.graph_max_neighbours};
  return {Settings().graph_window, usual_neighbours(items)};
}

Counts count_events(const Histories& events, int32_t items, const Protocol& protocol,
                    const Settings& settings, int threads) {
  Counts counts{.items = std::vector<ItemCounts>(items)};
  LinkWeights weights;
  {
    Tally tally(events, protocol, counts);
    for (int32_t user = 0; user < events.users(); ++user) {
      if (user % 4096 == 0) stop_if_asked();
      tally.add_user(user);
    }
    double total = 0;
    for (const ItemCounts& item : counts.items) {
      // Without times, the ends of histories stand in for the newest events.
      const float now = events.timed() ? item.lately[2] + item.lately[1] / 10 : item.faded[0] / 4;
      total += counts.trends.emplace_back(now + item.steps / 1000);
      weights.counts.push_back(item.steps);
      weights.appeals.push_back((0.5F + now) / std::pow(std::max(item.steps, 1.F), 0.75F));
    }
    for (float& trend : counts.trends) trend /= static_cast<float>(std::max(total, 1e-9));
    tally.finish();
  }
  counts.find_trending();
  counts.baskets = find_baskets(events, protocol, items, counts.now, counts.horizon);
  weights.now = counts.now;
  weights.horizon = counts.horizon;
  counts.links = build_links(events, protocol, weights, link_limits(settings, items), threads);
  return counts;
}

}  // namespace hyperclr
