// A generated log, for demonstrations, tests and timings.
#pragma once

#include <cstdint>

#include "model/data/log.h"

namespace hyperclr {

struct SynthOptions {
  int32_t users = 0;
  int32_t items = 0;
  int64_t events = 0;
  uint64_t seed = 1;
};

// Popularity and history lengths are skewed, and each item has a few likely successors for a model
// to learn. The counts are exact, except that there are never more items than events. The result
// equals what reading its CSV gives.
Log synthesize(const SynthOptions& options);

}  // namespace hyperclr
