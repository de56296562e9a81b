// hyperclr_data split
#pragma once

#include "model/data/dataset.h"

namespace CLI {
class App;
}

namespace hyperclr {

struct SplitCommand {
  std::vector<std::string> logs;
  std::string out;
  bool overwrite = false;
  ReadOptions reading;
  SplitOptions splitting;

  CLI::App* add_to(CLI::App& app);
  void run() const;
};

}  // namespace hyperclr
