#pragma once

#include "model/data/split.h"
#include "model/settings/automatic.h"

namespace hyperclr {

// The share of the targets that are already in their history.
double repeat_share(const Histories& log, const Split& split);

LogShape shape_of(const Histories& log, const Split& split);

}  // namespace hyperclr
