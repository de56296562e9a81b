// A newer log, set against the log of an earlier run.
#pragma once

#include "model/data/read/read.h"
#include "model/data/split.h"

namespace hyperclr {

// A finished run, as far as it bears on a newer log.
struct EarlierRun {
  const Log& log;
  const SplitRecord& split;
  bool refitted;

  // Whether its model has learned each event.
  std::vector<bool> learned() const;
  // For each item, how many of those have it.
  std::vector<int32_t> learned_counts() const;
  Histories learned_events() const;
};

// Every event of either log, and those that they share once. The earlier users keep their numbers.
// Throws if the newer log seems to give the same events other ids or times.
Log join_logs(const Log& earlier, Log newer, const Note& note);

// Reads the files, joins them to the run's log, and only then applies the filters that count.
Log read_continuation(const EarlierRun& run, const LogSource& source, const ReadOptions& reading,
                      const Note& note);

// What the run, or any run that it started from, trained or validated on.
struct Seen {
  // For each user of the log, how many events lead up to and include the last such one.
  std::vector<int32_t> counts;
  // The keys of those that the log lacks, for a SplitRecord.
  std::vector<int64_t> absent_events;
  int64_t late_events = 0;  // among the counted, those that are new
};

Seen find_seen(const EarlierRun& run, const Log& log);

// Removes these users' events from a list of such keys.
void erase_keys_of(std::span<const std::string> users, std::vector<int64_t>& keys);

}  // namespace hyperclr
