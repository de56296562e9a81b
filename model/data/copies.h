// Finds a later log's copies of an earlier log's events, where respelled ids or moved times keep
// them from matching. They would pass for new, and a model would be scored on what it has learned.
#pragma once

#include "model/data/log.h"

namespace hyperclr {

// A log, and what a message calls it.
struct NamedLog {
  const Log& log;
  std::string name;
};

// Throws, with an example, if the later log has such ids or events. Both have times, or neither.
void refuse_copies(const NamedLog& earlier, const NamedLog& later);

// Throws if a log has many items and none of the run's, which would double the catalogue.
void refuse_foreign_items(const Log& run, const Log& later);

}  // namespace hyperclr
