// The options of every command that reads a log.
#pragma once

#include "model/data/log/read.h"

namespace CLI {
class App;
}

namespace hyperclr {

// Adds --format, --columns, --ties and --date-order. Parsing fills `options`.
void add_log_options(CLI::App& app, ReadOptions& options);

}  // namespace hyperclr
