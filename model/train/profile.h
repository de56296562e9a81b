// Training steps and nothing else, for a stopwatch or a profiler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "include/hyperclr/monitor.h"
#include "kernels/device.h"
#include "model/data/split.h"
#include "model/settings/settings.h"

namespace hyperclr {

struct StepProfile {
  // All the stages of one name.
  struct Op {
    std::string name;
    double seconds;
  };

  int32_t steps = 0;
  double median_seconds = 0;
  double least_seconds = 0;
  GraphShape graph;
  double events_a_second = 0;  // over all the timed steps, with any refresh among them
  double read_seconds = 0;     // for the caller to fill in
  double graph_seconds = 0;
  int64_t peak_bytes = 0;
  std::vector<Op> ops;  // medians for a step, slowest first
  // With the ops of a GPU:
  std::optional<double> tensor_core_share;
  std::optional<int64_t> bytes_an_epoch;  // between host and device, with its validation
};

// After a warm-up, times `steps` steps between a profiler's start and stop. With `by_op`, it then
// runs as many again, and waits for each op in turn.
StepProfile profile_steps(Device& device, const Log& log, const Split& split, Settings settings,
                          int32_t steps, bool by_op, const Note& note);

// What an epoch and its validation copy between the host and a GPU, counted on a device that runs
// nothing. All the settings have been chosen.
int64_t bytes_an_epoch(const Log& log, const Split& split, Settings settings);

// A table for people to read.
std::string describe(const StepProfile& profile);

}  // namespace hyperclr
