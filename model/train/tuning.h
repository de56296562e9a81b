// Gives a fitted network its ranker: the blend, and the prior's weight.
#pragma once

#include "model/rank/signals.h"
#include "model/train/training.h"

namespace hyperclr {

// What validation chose. No checkpoint holds it, since it follows from the best weights.
using BlendWeights = std::optional<Signals::Row>;

std::shared_ptr<const Sparse> prior_of(Training& run, const Histories& events);

// `model` has the prior of the training events, and `scored` is its copy on the device. Both get
// what is chosen.
BlendWeights tune_ranker(Training& run, Model& model, DeviceModel& scored);

// Counts the prior and the blend's tables again, from these events.
void add_ranker(Training& run, Model& model, const Histories& events, const BlendWeights& blend);

}  // namespace hyperclr
