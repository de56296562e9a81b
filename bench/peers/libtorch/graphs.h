// The graphs of model/data/graphs.h, built with torch's ops.
#pragma once

#include "bench/peers/libtorch/setup.h"

namespace peer {

// Each matrix has NAME.offsets and NAME.columns, and the item graphs also NAME.values.
Arrays build_graphs(const Setup& setup, const Arrays& log);

}  // namespace peer
