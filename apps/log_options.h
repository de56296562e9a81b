// The options of every command that reads a log.
#pragma once

#include "model/data/log/read.h"

namespace CLI {
class App;
}

namespace hyperclr {

// Adds the options of the layout, the ties and the filters. Parsing fills `options`.
void add_log_options(CLI::App& app, ReadOptions& options);

// Lays the options that the command line really held over those that a run remembers.
ReadOptions over_remembered(const CLI::App& app, const ReadOptions& given, ReadOptions remembered);

}  // namespace hyperclr
