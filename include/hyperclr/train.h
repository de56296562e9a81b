// Training. docs/training.md describes each option and setting.
#pragma once

#include "model.h"

namespace hyperclr {

// With `resume` or `init_from`, what is not set here stays as that run remembers it.
struct TrainOptions {
  // Each of these three overrides the ones before it.
  std::string model;                  // such as "sasrec"; "hyperclr" by default
  std::filesystem::path config;       // settings as JSON, or a run's config.json
  std::vector<std::string> settings;  // such as "dim=64" and "epochs=20"

  LogOptions reading;
  std::optional<std::string> split;  // "auto", "last", "time" or "time:DATE"
  // Or the held-out parts of a ready-made split.
  LogSource valid;
  LogSource test;
  std::filesystem::path items;  // a file of item ids and their titles

  std::filesystem::path out;  // the run folder to write
  bool overwrite = false;
  bool force = false;  // lets it overwrite a run of over ten times as many events
  bool resume = false;
  std::filesystem::path init_from;  // an earlier run, whose weights and options to start from
  bool refit = true;                // whether the scored model then learns the held-out events

  Hardware hardware;
  std::vector<std::string> target;  // the types of event to predict; by default all but returns
};

// Without `out`, the run is kept in memory alone. Throws NotFinite if training diverges.
TrainedModel train(const LogSource& log, const TrainOptions& options = {},
                   const Monitor& monitor = {});

struct TrainResult {
  bool had_finished = false;      // then there was nothing to resume
  std::optional<Report> metrics;  // of a model that was scored in this call
  std::string failure;            // why training broke off, if an earlier epoch's model was saved
};

// Writes the run to `out`, and does not load it.
TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                            const Monitor& monitor = {});

}  // namespace hyperclr
