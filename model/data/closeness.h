// How closely items follow one another in the histories.
#pragma once

#include "model/data/log.h"
#include "model/data/sparse.h"

namespace hyperclr {

// The events of each item. Threads may share it.
struct ItemEvents {
  struct Event {
    int32_t user;
    int32_t place;  // in the user's history
  };

  ItemEvents(const Histories& log, int32_t items);

  int32_t items() const { return static_cast<int32_t>(offsets.size() - 1); }

  const Histories& histories;
  std::vector<Event> events;
  std::vector<int64_t> offsets;
};

// The neighbours of one item at a time, so the unpruned graph never exists. Each thread has its
// own, and no two share a cache line.
class alignas(128) Closeness {
 public:
  // Over the pairs of events, one of item i and one of item j, within the window.
  struct Sums {
    double after = 0;   // F_ij
    double before = 0;  // F_ji
    double pairs = 0;
    double distance = 0;
    int32_t just_after = 0;  // pairs with j directly after i
    int32_t just_before = 0;
    float together = 0;  // pairs in one moment, each over the root of its size
    float lately = 0;  // F_ij + F_ji + together, with each pair weighed by the newness of j's event
  };

  // The number of each event's moment, which rises within a history. If they are `steps`, distances
  // count moments, and the window starts at the edges of the event's own.
  struct Moments {
    std::span<const int32_t> numbers;
    bool steps;
    std::span<const uint8_t> newness;  // of each event, in 255ths; optional
  };

  Closeness(const ItemEvents& events, int32_t window, Moments moments = {})
      : events_(events), window_(window), moments_(moments), slots_(events.items()) {}

  // Turns to item i, and returns the items that are ever near it. The caller may reorder them.
  std::span<int32_t> gather(int32_t i);
  const Sums& to(int32_t j) const { return sums_[slots_[j]]; }

 private:
  Sums& sums_of(int32_t item);
  void add_near(int64_t event, int64_t first, int64_t end);
  void look_ahead(size_t entry) const;

  const ItemEvents& events_;
  int32_t window_;
  Moments moments_;
  // Only 4 bytes an item are read at random, so a large catalogue stays near the cache.
  std::vector<int32_t> slots_;  // of each item in `sums_`
  std::vector<Sums> sums_{1};   // the first is for all that are not near
  std::vector<int32_t> near_;
};

}  // namespace hyperclr
