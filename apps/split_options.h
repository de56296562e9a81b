// The options of every command that splits a log.
#pragma once

#include "model/data/dataset.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace hyperclr {

// Adds --split. Parsing fills `options`.
CLI::Option* add_split_rule(CLI::App& app, SplitOptions& options);

// The same, with --valid and --test.
void add_split_options(CLI::App& app, SplitOptions& options);

}  // namespace hyperclr
