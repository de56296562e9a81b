// Reading interaction logs. docs/data.md describes the formats and the limits.
#pragma once

#include "include/hyperclr/source.h"
#include "model/data/log.h"
#include "model/data/read/options.h"
#include "model/data/read/origin.h"

namespace hyperclr {

Log read_log(const LogSource& source, const ReadOptions& options, const Note& note);

// A ready-made split. The three have the same item_ids, and each its own user_ids.
struct Parts {
  Log train;
  Log valid;
  Log test;
};

// A held-out part that has no source is empty. --dedupe and --min-count apply to the training
// part alone. Only the held-out parts can have whole_histories.
Parts read_parts(const LogSource& train, const LogSource& valid, const LogSource& test,
                 const ReadOptions& options, const Note& note);

}  // namespace hyperclr
