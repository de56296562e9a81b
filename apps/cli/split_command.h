// hyperclr_data split
#pragma once

#include "include/hyperclr/train.h"

namespace CLI {
class App;
}

namespace hyperclr {

struct SplitCommand {
  LogSource log;
  std::string out;
  bool overwrite = false;
  TrainOptions inputs;  // how the trainer would read and split the log

  CLI::App* add_to(CLI::App& app);
  void run() const;
};

}  // namespace hyperclr
