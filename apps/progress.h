#pragma once

#include "model/stopwatch.h"
#include "model/trainer.h"

namespace hyperclr {

// Shows a run on standard error: a line for each note and epoch and, on a terminal, a bar below.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  Observer observer();

 private:
  void print_line(std::string_view line);
  void show(const Progress& progress);
  void clear_bar();

  bool terminal_;
  bool bar_visible_ = false;
  double validation_seconds_ = 0;
  Stopwatch since_line_;  // every epoch starts right after a line
  Stopwatch since_shown_;
};

}  // namespace hyperclr
