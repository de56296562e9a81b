// One history, summed up by item.
#pragma once

#include "kernels/time/time.h"
#include "model/rank/counts.h"

namespace hyperclr {

// What to list: the items of the user's next moment, or the rest of the basket that is given.
enum class Purpose { next, together };

// A number for each of a few items of a large catalogue. It is cleared in the time that it took to
// fill.
template <class T>
class ByItem {
 public:
  T get(int32_t item) const { return std::cmp_less(item, values_.size()) ? values_[item] : T{}; }
  // The caller leaves it at something other than 0.
  T& operator[](int32_t item) {
    if (std::cmp_greater_equal(item, values_.size())) values_.resize(item + size_t{1});
    if (values_[item] == T{}) items_.push_back(item);
    return values_[item];
  }
  const std::vector<int32_t>& items() const { return items_; }
  void clear() {
    for (const int32_t item : items_) values_[item] = {};
    items_.clear();
  }

 private:
  std::vector<T> values_;
  std::vector<int32_t> items_;
};

// A history's events with one item. An age counts steps, and the newest step's is 0.
struct Touch {
  int32_t item;
  int32_t events = 0;
  int32_t steps = 0;  // without returns, as all below
  int32_t returns = 0;
  int32_t age = 0;
  int32_t first_age = 0;
  int64_t time = kUnknownTime;
  int64_t first_time = kUnknownTime;
  int64_t dwell = -1;  // from the latest step to the user's next, if that is known
  float slow = 0;      // Σ 0.9^age
  float quick = 0;     // Σ 0.6^age
  float wanted = 0;    // Σ 0.9^age over the steps in which it is a target
  int32_t wanted_age = -1;
  float quantity = 0;     // the latest
  float follow_rate = 0;  // of the latest event's type
  float best_follow_rate = 0;
  bool is_returned = false;  // whether the latest event is a return
};

// An item of the history whose links count.
struct LinkSource {
  enum Group { kNewest, kNear, kOlder, kGroups };

  int32_t item;
  Group group;
  float weight;
};

struct Digest {
  static constexpr int64_t kMostEvents = 4096;  // the newest of a history

  std::vector<Touch> own;  // the latest first
  std::vector<LinkSource> sources;
  int32_t events = 0;
  int32_t steps = 0;
  int32_t newest_size = 0;
  int64_t time = kUnknownTime;  // of the newest event
  int64_t first_time = kUnknownTime;
  int64_t last_wait = -1;
};

// Each thread has its own.
class Digester {
 public:
  Digester(const Counts& counts, const Protocol& protocol) : counts_(counts), protocol_(protocol) {}

  // Of a user's events first .. end - 1. An item past the counts' is one that the run has
  // never seen, and unless the protocol has moments, it is skipped.
  void digest(const Events& log, int64_t first, int64_t end, Purpose purpose, Digest& digest);

 private:
  void add_touches(const Events& log, Digest& digest);
  void add_sources(const Events& log, Purpose purpose, Digest& digest) const;

  const Counts& counts_;
  const Protocol& protocol_;
  Events known_;
  std::vector<int64_t> starts_;
  ByItem<int32_t> places_;  // in `own`, from 1
};

// The time between two events, or -1 if it is unknown.
inline int64_t wait_between(int64_t earlier, int64_t later) {
  return earlier == kUnknownTime || later == kUnknownTime ? -1
                                                          : std::max<int64_t>(later - earlier, 0);
}

}  // namespace hyperclr
