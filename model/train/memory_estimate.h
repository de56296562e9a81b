// The memory that a run will need, known before anything large is built. docs/scaling.md has the
// formula.
#pragma once

#include "include/hyperclr/monitor.h"
#include "model/base/memory_limit.h"
#include "model/data/split.h"
#include "model/settings/settings.h"

namespace hyperclr {

class Device;

// Bytes, by what decides them.
struct Footprint {
  int64_t log = 0;     // the events and ids, and what has an entry for each
  int64_t edges = 0;   // of the item graphs
  int64_t tables = 0;  // what has a row for each item or user
  int64_t step = 0;

  int64_t total() const { return log + edges + tables + step; }
};

// Each at its peak.
struct MemoryEstimate {
  Footprint host;
  Footprint gpu;  // empty for a CPU
};

enum class Extent { steps, whole_run };

// The automatic settings have been chosen.
MemoryEstimate estimate_memory(const Device& device, const Log& log, const Split& split,
                               const Settings& settings, Extent extent);

// Notes the estimate. Throws, naming the settings to lower, if it is surely past a limit.
void check_memory(const MemoryEstimate& estimate, const Settings& settings, const Device& device,
                  const Note& note, const MemoryLimits& limits = memory_limits());

}  // namespace hyperclr
