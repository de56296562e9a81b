// The split that holds out everything from one moment on.
#pragma once

#include "model/data/split.h"

namespace hyperclr {

// Without `test`, the newest tenth of the events is tested on. The newest tenth of the rest
// validates. Both tenths are taken from what follows all seen events.
Cutoffs choose_cutoffs(const Histories& log, std::optional<int64_t> test, SeenCounts seen = {});

Split split_at(const Histories& log, Cutoffs cutoffs);

// Renumbers the users: those who train come first, then those who arrive in the validation period.
// Random draws are keyed by user, so the future then moves none, and the exported split trains
// alike.
void number_users_by_arrival(Log& log, Cutoffs cutoffs);

}  // namespace hyperclr
