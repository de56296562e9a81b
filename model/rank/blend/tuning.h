// Chooses the blend's weights on validation.
#pragma once

#include "model/evaluate/evaluation.h"
#include "model/rank/blend/signals.h"

namespace hyperclr {

// The weights that best pick each query's target from the network's own best candidates. `model`
// has no blend yet, and a prior.weight of 0. `signals` are those of its training events.
Signals::Row tune_blend(Device& device, const Model& model, Signals& signals, const Histories& log,
                        std::span<const Query> queries, const Poll& poll);

}  // namespace hyperclr
