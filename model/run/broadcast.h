// The first process alone reads files, and sends the others what they need to train.
#pragma once

#include "kernels/processes/processes.h"
#include "model/run/checkpoint.h"

namespace hyperclr {

void broadcast(Processes& processes, Dataset& data);
void broadcast(Processes& processes, JobRecord& job, TrainingState& state);

}  // namespace hyperclr
