// Watching and stopping a long call. The library itself never prints.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace hyperclr {

// Receives what the user should know, such as how a log was understood, a sentence at a time.
using Note = std::function<void(std::string_view)>;

struct EpochReport {
  int32_t epoch;  // from 1
  double loss;
  double valid_ndcg;  // full NDCG@10
  double train_seconds;
  double valid_seconds;
};

struct Progress {
  bool refitting;
  int32_t epoch;
  int32_t epochs_left;  // after this one, if validation gains nothing more
  int32_t step;
  int32_t steps;
  int32_t resumed_steps;  // of this epoch, taken before a checkpoint
};

// These are called on the caller's thread. What one throws ends the call, and passes through it.
struct Monitor {
  Note note = [](std::string_view) {};
  std::function<void()> training_begins = [] {};  // all inputs have been read
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  std::function<void(const EpochReport&)> epoch_done = [](const EpochReport&) {};
  // Asked very often. Once it says yes, it must keep to that, and the call soon throws Stopped.
  std::function<bool()> should_stop = [] { return false; };
};

// Gives `write` the text that hyperclr_train shows: a line for each note and epoch and, on a
// terminal of so many columns, a bar below them. The bar is erased when the monitor is destroyed.
Monitor text_monitor(std::function<void(std::string_view)> write, int terminal_columns = 0);

}  // namespace hyperclr
