#pragma once

#include "model/data/split.h"
#include "model/settings/settings.h"

namespace hyperclr {

// Chooses the automatic settings, from training and validation events alone. It leaves
// prior.weight, which needs a trained model.
Settings choose_settings(Settings settings, const Histories& log, const Split& split,
                         Precision fastest = Precision::fp32);

}  // namespace hyperclr
