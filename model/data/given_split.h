// A split that stands in three files.
#pragma once

#include "model/data/dataset.h"

namespace hyperclr {

// A user's history is their training events, then their validation events, then their test events.
// What a held-out part merely repeats of an earlier part is no target. Throws if a user's parts
// are out of order in time.
Dataset join_parts(Parts parts, const Note& note);

// Adds what only the earlier log holds, as far as the filters keep it. None of it is a target.
Dataset continue_parts(const Log& earlier, const Dataset& given, const Note& note);

}  // namespace hyperclr
