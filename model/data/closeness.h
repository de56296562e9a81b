// How closely items follow one another in the histories.
#pragma once

#include <optional>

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
    // Only if a moment is given:
    int32_t together = 0;  // pairs within a moment of each other
    float later = 0;       // the part of F_ij that the other pairs give
  };

  Closeness(const ItemEvents& events, int32_t window, std::optional<float> moment = {})
      : events_(events), window_(window), moment_(moment), slots_(events.items()) {}

  // Turns to item i, and returns the items that are ever near it. The caller may reorder them.
  std::span<int32_t> gather(int32_t i);
  const Sums& to(int32_t j) const { return sums_[slots_[j]]; }

 private:
  void add(int64_t event, int64_t other);
  void look_ahead(size_t entry) const;

  const ItemEvents& events_;
  int32_t window_;
  std::optional<float> moment_;
  // Only 4 bytes an item are read at random, so a large catalogue stays near the cache.
  std::vector<int32_t> slots_;  // of each item in `sums_`
  std::vector<Sums> sums_{1};   // the first is for all that are not near
  std::vector<int32_t> near_;
};

}  // namespace hyperclr
