// Whether events are listed by item id, which a model would learn as if it were time.
#pragma once

#include "model/data/log.h"

namespace hyperclr {

// Of the distinct steps from one item to the next within a tie, or in a log without times.
struct IdOrder {
  int64_t steps = 0;
  int64_t one_way = 0;  // those that go the commoner way, in the sort order that fits best

  // There must be too many steps for chance.
  bool holds_for(int64_t percent) const { return steps >= 30 && 100 * one_way >= percent * steps; }
};

IdOrder find_id_order(const Log& log);

}  // namespace hyperclr
