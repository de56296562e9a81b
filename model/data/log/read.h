// Reading interaction logs from files. docs/data.md describes the formats and the limits.
#pragma once

#include <filesystem>
#include <span>

#include "model/data/log/log.h"
#include "model/data/log/options.h"
#include "model/data/log/origin.h"

namespace hyperclr {

using Paths = std::span<const std::filesystem::path>;

// Reads the files as one log. "-" is standard input.
Log read_log(Paths files, const ReadOptions& options, const Note& note);

// A ready-made split. The three have the same item_ids, and each its own user_ids.
struct Parts {
  Log train;
  Log valid;
  Log test;
};

// A held-out part that is given no files is empty. --dedupe and --min-count apply to the training
// part alone. Only the held-out parts can have whole_histories.
Parts read_parts(Paths train, Paths valid, Paths test, const ReadOptions& options,
                 const Note& note);

}  // namespace hyperclr
