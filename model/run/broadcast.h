// The first rank alone reads files, and sends the others what they need to train.
#pragma once

#include "kernels/ranks/ranks.h"
#include "model/run/checkpoint.h"

namespace hyperclr {

void broadcast(Ranks& ranks, Dataset& data);
void broadcast(Ranks& ranks, JobRecord& job, TrainingState& state);

}  // namespace hyperclr
