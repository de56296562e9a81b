#include "model/rank/digest.h"

#include <cmath>

namespace hyperclr {
namespace {

int64_t time_of(const Events& log, int64_t event) {
  return log.timed() ? log.times[event] : kUnknownTime;
}

}  // namespace

void Digester::digest(const Events& log, int64_t first, int64_t end, Purpose purpose,
                      Digest& digest) {
  first = std::max(first, end - Digest::kMostEvents);
  const auto is_unknown = [&](int32_t item) { return item >= std::ssize(counts_.items); };
  if (!protocol_.by_moments &&
      std::ranges::any_of(std::span(log.items).subspan(first, end - first), is_unknown)) {
    known_ = {};
    for (int64_t event = first; event < end; ++event) {
      if (!is_unknown(log.items[event])) known_.append(log, event);
    }
    return this->digest(known_, 0, known_.size(), purpose, digest);
  }
  if (first == end) {
    digest = {};
    return;
  }
  if (purpose == Purpose::together) {
    starts_ = {first, end};
  } else {
    protocol_.find_steps(log, first, end, starts_);
  }
  const int64_t newest = starts_[starts_.size() - 2];
  digest.events = static_cast<int32_t>(end - first);
  digest.steps = static_cast<int32_t>(starts_.size() - 1);
  digest.newest_size = static_cast<int32_t>(end - newest);
  digest.time = time_of(log, end - 1);
  digest.first_time = time_of(log, first);
  digest.last_wait = newest > first ? wait_between(time_of(log, newest - 1), digest.time) : -1;
  add_touches(log, digest);
  add_sources(log, purpose, digest);
}

void Digester::add_touches(const Events& log, Digest& digest) {
  constexpr float kFaintest = 1e-6F;  // subnormal numbers are slow
  digest.own.clear();
  places_.clear();
  float slow = 1;
  float quick = 1;
  for (int32_t age = 0; age < digest.steps; ++age) {
    const int64_t end = starts_[digest.steps - age];
    for (int64_t event = end; event-- > starts_[digest.steps - age - 1];) {
      int32_t& place = places_[log.items[event]];
      if (place == 0) {
        digest.own.push_back({log.items[event]});
        place = static_cast<int32_t>(digest.own.size());
      }
      Touch& touch = digest.own[place - 1];
      const float follow_rate = counts_.follow_rates[log.type(event)];
      const bool is_return = protocol_.is_return(log, event);
      const int64_t time = time_of(log, event);
      if (touch.events++ == 0) {
        touch.age = age;
        touch.time = time;
        touch.dwell = age > 0 ? wait_between(time, time_of(log, end)) : -1;
        touch.follow_rate = follow_rate;
        touch.is_returned = is_return;
      }
      touch.best_follow_rate = std::max(touch.best_follow_rate, follow_rate);
      if (is_return) {
        ++touch.returns;
        continue;
      }
      // An event that comes without its type is taken for what is wanted.
      if ((log.type(event) == 0 || protocol_.is_target(log, event)) &&
          std::exchange(touch.wanted_age, age) != age) {
        touch.wanted += slow;
      }
      if (touch.steps > 0 && touch.first_age == age) continue;
      if (touch.steps++ == 0) touch.quantity = log.quantity(event);
      touch.first_age = age;
      touch.first_time = time;
      touch.slow += slow;
      touch.quick += quick;
    }
    slow = std::max(0.9F * slow, kFaintest);
    quick = std::max(0.6F * quick, kFaintest);
  }
}

// A step weighs 0.8^age, over the root of its size. A run of one item is one step.
void Digester::add_sources(const Events& log, Purpose purpose, Digest& digest) const {
  constexpr int32_t kOldest = 32;
  const size_t most = purpose == Purpose::together ? 256 : 96;
  digest.sources.clear();
  float weight = 1;
  int32_t age = 0;
  int32_t last_item = -1;
  for (size_t step = starts_.size() - 1; step-- > 0 && age < kOldest;) {
    const float share = weight / std::sqrt(static_cast<float>(starts_[step + 1] - starts_[step]));
    bool counts = false;
    for (int64_t event = starts_[step + 1]; event-- > starts_[step];) {
      if (digest.sources.size() == most) return;
      const int32_t item = log.items[event];
      if (protocol_.is_return(log, event) || std::exchange(last_item, item) == item) continue;
      counts = true;
      if (item >= std::ssize(counts_.items)) continue;
      // Without moments, the events that share the newest one's time are the near ones.
      const bool near = protocol_.by_moments || digest.time == kUnknownTime
                            ? age == 1
                            : log.times[event] == digest.time;
      const auto later = near ? LinkSource::kNear : LinkSource::kOlder;
      digest.sources.push_back({item, age == 0 ? LinkSource::kNewest : later, share});
    }
    if (!counts) continue;
    ++age;
    weight *= 0.8F;
  }
}

}  // namespace hyperclr
