// A log with the settings that training would choose for it.
#pragma once

#include <filesystem>

#include "kernels/common/portable.h"
#include "model/data/split.h"
#include "model/settings/settings.h"

namespace hyperclr {

struct Workload {
  Histories log;
  int32_t items;
  Histories training;
  std::vector<Query> queries;  // the validation events to rank
  Settings settings;
};

// The steps from one renewal of the stale tables to the next, as StaleTables counts them.
inline int32_t period_of(const Settings& settings, int32_t steps_an_epoch) {
  return ceil_div(steps_an_epoch, settings.sampled_refreshes);
}

// Writes what the peers need to do the same work; see README.md in bench/peers.
void export_inputs(Workload workload, const std::filesystem::path& folder, bool for_gpu);

// Likewise, but with the first period's draws fixed, and with the answers that our CPU back end
// gives.
void export_reference(Workload workload, const std::filesystem::path& folder);

}  // namespace hyperclr
