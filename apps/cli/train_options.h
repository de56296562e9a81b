// The options of every command that trains.
#pragma once

#include "include/hyperclr/train.h"

namespace CLI {
class App;
}

namespace hyperclr {

// The help ends with the models, the settings and these lines of examples.
void add_train_options(CLI::App& app, LogSource& log, TrainOptions& options, const char* examples);

}  // namespace hyperclr
