// The work of hyperclr_data. docs/data.md describes each command.
#pragma once

#include <iosfwd>

#include "include/hyperclr/train.h"

namespace hyperclr {

// What a log holds, and how it was understood: a name and its value on each line.
void print_stats(const LogSource& log, const LogOptions& options, std::ostream& out,
                 const Note& note);

// A user on each line: the id, then the items from the oldest, parted by tabs.
void print_sequences(const LogSource& log, const LogOptions& options, std::ostream& out,
                     const Note& note);

// Writes what training with these options would hold out, and the rest, as train.csv, valid.csv
// and test.csv in the folder `options.out`.
void write_split(const LogSource& log, const TrainOptions& options, const Note& note);

struct GeneratedLog {
  int32_t users = 0;
  int32_t items = 0;
  int64_t events = 0;
  uint64_t seed = 1;
  std::filesystem::path out;
  bool overwrite = false;
};

// Writes a log whose order a model can learn, as CSV.
void write_generated(const GeneratedLog& wanted, const Note& note);

}  // namespace hyperclr
