// The order of a user's events that share a time.
#pragma once

#include "model/data/log.h"
#include "model/data/read/origin.h"

namespace hyperclr {

// Applies the rule to a log whose ties are in file order.
//
// Many files list a user's rows by item id, so that "the next item" among tied events is just the
// next id. A model learns that false pattern and its scores rise.
// A log too small to show the pattern follows the precedent.
void order_ties(Log& log, const ReadOptions& options, const Note& note);

}  // namespace hyperclr
