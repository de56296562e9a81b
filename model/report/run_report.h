#pragma once

#include "model/data/dataset.h"
#include "model/train/trainer.h"

namespace hyperclr::report {

// The contents of a run's report.html. It runs no model: all scores and lists are the outcome's,
// from before any refit. `asked` holds the settings as they were given.
std::string run_report(const Dataset& data, std::span<const std::string> titles,
                       const Settings& asked, const Outcome& outcome, double seconds,
                       const std::string& hardware);

}  // namespace hyperclr::report
