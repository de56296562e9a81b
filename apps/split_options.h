// The options of every command that splits a log.
#pragma once

#include "model/data/dataset.h"

namespace CLI {
class App;
}

namespace hyperclr {

// Adds --split, --valid and --test. Parsing fills `options`.
void add_split_options(CLI::App& app, SplitOptions& options);

}  // namespace hyperclr
