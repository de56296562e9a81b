#pragma once

#include "kernels/common/random.h"

namespace hyperclr {

// All that differs between two training steps apart from the batch. It lives in device memory.
struct Step {
  uint64_t seed = 0;
  int64_t number = 0;  // steps finished; Adam advances it
  float learning_rate = 0;
  float loss = 0;  // summed over the steps since the host last cleared it

  HD Random draws(Draw purpose) const { return Random(seed, purpose).with(number); }
};

}  // namespace hyperclr
