// A run folder holds all that recommending needs. docs/runs.md describes its files.
#pragma once

#include <filesystem>
#include <map>

#include "model/data/catalog.h"
#include "model/rank/model.h"
#include "model/run/request.h"

namespace hyperclr {

struct Run {
  Log log;
  Model model;
  Catalog catalog;  // of the log's items
  SplitRecord split;
  bool refitted = false;  // whether the model has trained on every event of the log
  Request request;
  std::string started_from;   // the id of the run that `request.init_from` named
  std::string failure;        // why training broke off, if it did
  int64_t events_erased = 0;  // since training, with their forgotten users
  std::string id;             // differs between any two runs that differ

  EarlierRun as_earlier() const { return {log, split, refitted}; }
};

// Throws, naming the file, if one is missing, damaged or of another run. Any thread may call it,
// also while a trainer replaces the run: it then gives the old one or the new one, whole.
Run load_run(const std::filesystem::path& folder);

// One file of the run, such as layout::kMetrics. Throws as load_run() does.
std::string read_run_file(const std::filesystem::path& folder, const char* name);

// Each file's bytes, by its name.
using RunFiles = std::map<std::string, std::string>;

// The files that only tell of the run: its epochs, metrics and page. Throws if the folder no longer
// holds `run`.
RunFiles read_reports(const std::filesystem::path& folder, const Run& run);

using FileWriters = std::map<std::string, std::function<void(std::ostream&)>>;

// Adds the files of `run` to its `reports`. `checkpoint` is the id of the one that it finishes.
// The writers read `run`, so that the model is never in memory twice.
FileWriters encode_run(const Run& run, RunFiles reports, const std::string& checkpoint);

}  // namespace hyperclr
