// How large the graphs will be, found in a small part of the time that building them takes.
#pragma once

#include "model/data/log.h"

namespace hyperclr {

// The distinct pairs of a user and an item.
int64_t count_pairs(const Histories& histories, int32_t items);

// The edges of an item graph whose rows keep `most` of the items within `window` events. It is
// judged from some events of some items, so it errs low where rows are very long.
int64_t estimate_edges(const Histories& histories, int32_t items, int32_t window, int32_t most);

}  // namespace hyperclr
