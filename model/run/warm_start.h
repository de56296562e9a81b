// What a run takes over from an earlier one.
#pragma once

#include "model/run/folder.h"
#include "model/train/training.h"

namespace hyperclr {

// The earlier run's settings and reading options, for the caller's own to be laid over.
Request inherited_request(const Run& earlier);

// Gives a warm start its weights and rankers, and keeps what a small night is no evidence to
// change.
void inherit(const Run& earlier, const Dataset& data, TrainingState& state);

// Its weights, for the items and users of a newer log. One that it lacks starts as in a fresh run.
// Throws if the settings describe another network.
std::vector<float> inherited_weights(const Run& earlier, const Settings& settings, const Log& log);

}  // namespace hyperclr
