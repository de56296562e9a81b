// A run folder holds all that recommending needs. docs/runs.md describes its files.
#pragma once

#include <filesystem>

#include "model/run/metrics_file.h"

namespace hyperclr {

// The right to write a run. Taking it before training finds a bad path while nothing is at stake.
class RunWriter {
 public:
  // Throws if the folder holds anything but a run, a run without `overwrite`, or another writer.
  RunWriter(std::filesystem::path folder, bool overwrite);
  ~RunWriter();
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;

  // No file of an earlier run is touched until all the new ones are on the disk.
  void save(const Log& log, const Outcome& outcome, const RunFacts& facts) const;

 private:
  void check_contents(bool overwrite) const;

  std::filesystem::path folder_;
  bool created_ = false;
  int lock_ = -1;
};

struct Run {
  Log log;
  Model model;
  std::vector<std::string> titles;  // by item, for display; empty if the run has none
  ReadOptions reading;              // how the log was read
  bool refitted = false;            // whether the model has trained on every event of the log
  std::string id;                   // differs between any two runs that differ
};

// Throws, naming the file, if one is missing, damaged or of another run. Any thread may call it.
Run load_run(const std::filesystem::path& folder);

}  // namespace hyperclr
