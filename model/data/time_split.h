// The split that holds out everything from one moment on.
#pragma once

#include <stdexcept>

#include "model/data/read/origin.h"
#include "model/data/split.h"

namespace hyperclr {

struct CannotCut : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Without `test`, the newest tenth of the events is tested on. The newest tenth of the rest
// validates. Both are taken from what follows the seen events, strays apart, and neither takes more
// than half of that.
Cutoffs choose_cutoffs(const Log& log, std::optional<int64_t> test, SeenCounts seen,
                       const Note& note);

// A step goes by its last event.
SplitRecord split_at(const Histories& log, Cutoffs cutoffs, const Protocol& protocol);

// Whether its times are dates, and no counters.
bool has_real_times(const Histories& log);

// Renumbers the users: those who train come first, then those who arrive in the validation period.
// Random draws are keyed by user, so later arrivals then change none of them, and the exported
// split trains alike. The users' `seen` counts move with them.
void number_users_by_arrival(Log& log, Cutoffs cutoffs, std::vector<int32_t>& seen);

}  // namespace hyperclr
