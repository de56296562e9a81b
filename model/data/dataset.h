// From files to a log and its split.
#pragma once

#include "model/data/newer_log.h"

namespace hyperclr {

struct SplitOptions {
  std::optional<SplitKind> kind;  // if none, it follows from the log
  std::string date;               // of a time split; if empty, it follows from the log
  // Of a given split.
  LogSource valid;
  LogSource test;
  std::vector<std::string> targets;  // the types of event to predict; if none, all but returns
};

// Parses "auto", "last", "time" or "time:DATE".
SplitOptions parse_split(std::string_view text);

struct Dataset {
  Log log;
  Split split;
};

// Throws unless the split has something to learn from, to validate on and to test on. For a warm
// start, the files continue the earlier run's histories, and no event that it saw is a target.
Dataset read_dataset(const LogSource& source, const ReadOptions& reading,
                     const SplitOptions& splitting, const Note& note,
                     const EarlierRun* earlier = nullptr);

// Its two steps. After the first, only a given split is filled in.
Dataset read_events(const LogSource& source, const ReadOptions& reading,
                    const SplitOptions& splitting, const Note& note, const EarlierRun* earlier);
Dataset hold_out(Dataset data, const ReadOptions& reading, const SplitOptions& splitting,
                 const Note& note, const EarlierRun* earlier);

}  // namespace hyperclr
