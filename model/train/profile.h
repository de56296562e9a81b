// Training steps and nothing else, for a stopwatch or a profiler.
#pragma once

#include <string>
#include <vector>

#include "include/hyperclr/monitor.h"
#include "model/data/split.h"
#include "model/settings/settings.h"

namespace hyperclr {

class Device;

struct StepProfile {
  // All the stages of one name.
  struct Op {
    std::string name;
    double seconds;
  };

  int32_t steps = 0;
  double median_seconds = 0;
  double least_seconds = 0;
  size_t graph_nodes = 0;      // 0 unless a GPU replayed the steps
  double events_a_second = 0;  // over all the timed steps, with any refresh among them
  double read_seconds = 0;     // for the caller to fill in
  double graph_seconds = 0;
  int64_t peak_bytes = 0;
  std::vector<Op> ops;  // medians for a step, slowest first
};

// After a warm-up, times `steps` steps between a profiler's start and stop. With `by_op`, it then
// runs as many again, and waits for each op in turn.
StepProfile profile_steps(Device& device, const Log& log, const Split& split, Settings settings,
                          int32_t steps, bool by_op, const Note& note);

// A table for people to read.
std::string describe(const StepProfile& profile);

}  // namespace hyperclr
