// Chooses the blend's weights on validation.
#pragma once

#include "model/rank/scorer.h"
#include "model/rank/signals.h"

namespace hyperclr {

// The weights that best pick each query's target from the network's own best candidates. `model`
// has no ranker. `signals` are those of its training events.
Signals::Row tune_blend(const DeviceModel& model, Signals& signals, const Histories& log,
                        std::span<const Query> queries, const Poll& poll);

}  // namespace hyperclr
