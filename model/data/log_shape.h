#pragma once

#include "model/data/split.h"
#include "model/settings/automatic.h"

namespace hyperclr {

LogShape shape_of(const Histories& log, const Split& split);

}  // namespace hyperclr
