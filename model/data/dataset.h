// From files to a log and its split.
#pragma once

#include "model/data/log/read.h"
#include "model/data/split.h"

namespace hyperclr {

struct SplitOptions {
  SplitKind kind = SplitKind::last;
  std::optional<int64_t> cutoff;  // of a time split; by default it follows from the log
  // Of a given split.
  std::vector<std::filesystem::path> valid;
  std::vector<std::filesystem::path> test;
};

// A finished run, as far as it bears on a newer log.
struct EarlierRun {
  const Log& log;
  const SplitRecord& split;
  bool refitted;
};

struct Dataset {
  Log log;
  Split split;
};

// Throws unless the split has something to learn from, to validate on and to test on. For a warm
// start, the files continue the earlier run's histories, and no event that it saw is a target.
Dataset read_dataset(std::span<const std::filesystem::path> files, const ReadOptions& reading,
                     const SplitOptions& splitting, const Note& note,
                     const EarlierRun* earlier = nullptr);

}  // namespace hyperclr
