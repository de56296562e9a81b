// From a plan and a log to a folder of runs, tables and plots. docs/study.md has the rules.
#pragma once

#include "model/run/job.h"
#include "model/study/results.h"
#include "model/study/run_state.h"

namespace hyperclr::study {

struct StudyOptions {
  Plan plan;
  int32_t seeds = 1;
  std::vector<std::filesystem::path> logs;
  std::filesystem::path out;
  bool overwrite = false;  // whether runs of other data or settings may be replaced
  Request request;         // how to read and split the log; the settings are the variants'
};

class Study {
 public:
  // Reads the log, once for all runs. Throws if any run's settings or folder will not do.
  Study(StudyOptions options, Device& device, const Note& note);

  // Trains the runs that have not finished, scores them all and writes the results. Throws Stopped
  // soon after `should_stop` says yes.
  Results run(const Observer& observer, const std::function<bool()>& should_stop) const;

 private:
  struct Trial {
    size_t variant;
    Settings settings;
    std::filesystem::path folder;
  };

  RunState::Kind run_state(const Trial& trial) const;
  void train(const Trial& trial, RunState::Kind kind, const Observer& observer,
             const std::function<bool()>& should_stop) const;
  RunResult score(const Trial& trial, VariantResult& variant, const Poll& poll) const;

  StudyOptions options_;
  Device& device_;
  Inputs inputs_;
  Fingerprint events_;
  UserSubset tested_;
  std::vector<Trial> trials_;
};

}  // namespace hyperclr::study
