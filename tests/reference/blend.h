// The blend of runs before format 5. A history's newest item is last.
#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// A row of 7 signals for each item, all 0 for one that is not among the newest 256 events.
Dense repeat_signals(int items, const Integers& history);

struct Timed {
  Integers items;
  std::vector<double> times;
};

// Three rows, a weight for each item: 1 for the newest; 0.8^age for each of the next 31; and 1 for
// each of those that came at most `within` before the newest.
Dense link_weights(int items, const Timed& history, double within);

double log_length(const Integers& history);

}  // namespace hyperclr::reference
