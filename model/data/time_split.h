// The split that holds out everything from one moment on.
#pragma once

#include "model/data/read/origin.h"
#include "model/data/split.h"

namespace hyperclr {

// Without `test`, the newest tenth of the events is tested on. The newest tenth of the rest
// validates. Both tenths are taken from what follows the seen events, strays apart.
Cutoffs choose_cutoffs(const Log& log, std::optional<int64_t> test, SeenCounts seen,
                       const Note& note);

SplitRecord split_at(const Histories& log, Cutoffs cutoffs);

// Renumbers the users: those who train come first, then those who arrive in the validation period.
// Random draws are keyed by user, so later arrivals then change none of them, and the exported
// split trains alike. The users' `seen` counts move with them.
void number_users_by_arrival(Log& log, Cutoffs cutoffs, std::vector<int32_t>& seen);

}  // namespace hyperclr
