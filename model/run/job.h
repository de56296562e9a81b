// From log files to a run folder, by way of checkpoints.
#pragma once

#include "include/hyperclr/errors.h"
#include "kernels/processes/processes.h"
#include "model/base/stopwatch.h"
#include "model/run/writer.h"

namespace hyperclr {

// A log that has been read and split, and its items.
struct Inputs {
  Dataset data;
  Catalog catalog;
};

struct JobOptions {
  LogSource logs;
  std::filesystem::path out;
  bool overwrite = false;
  bool force = false;  // even with a far smaller run
  bool resume = false;
  std::filesystem::path init_from;
  // Lays the caller's options over the defaults, or over those that a run remembers.
  std::function<void(Request&)> amend = [](Request&) {};
  // If the caller has read what the request names, the job takes a copy and reads no file.
  const Inputs* inputs = nullptr;
  // Every process makes the job and runs it, within Processes::together(). Only the first reads the
  // options and files, writes the folder, and gets notes and progress.
  Processes* processes = &alone();
};

class Job {
 public:
  // Takes the folder and reads all inputs. Throws if they are not those of the run to resume.
  Job(JobOptions options, const Note& note);

  // Whether the run to resume had already finished, which leaves nothing to do.
  bool finished() const { return finished_; }

  // Trains and saves the run, once. The outcome's model has then gone into the folder. Throws
  // Stopped soon after `should_stop` says yes.
  Outcome run(Device& device, Observer observer, const std::function<bool()>& should_stop);

 private:
  Processes& processes() const { return *options_.processes; }
  void open(const Note& note);
  void begin(const Note& note);
  void resume(const Note& note);
  void expect_finished_as_asked(const Note& note);
  Request resumed_request(const Request& before, const Settings& chosen) const;
  std::optional<Run> earlier_run(const Request& request, const std::string& id) const;
  void expect_nothing_new(const Run& run, const Note& note);
  void read_data(const std::optional<Run>& earlier, const Note& note);
  void read_inputs(const std::optional<Run>& earlier, const Note& note);

  Outcome train_and_save(Device& device, const Observer& observer);
  void save(Outcome& outcome, const Device& device);
  void save_checkpoint(const TrainingState& state);
  void clear_up() const;
  double seconds() const { return earlier_seconds_ + watch_.seconds(); }

  JobOptions options_;
  Stopwatch watch_;
  std::unique_ptr<RunWriter> writer_;  // the first process's
  JobRecord record_;
  TrainingState start_;
  std::optional<Dataset> read_ahead_;  // a night's events, read to see whether they are new
  Dataset data_;
  Catalog catalog_;
  bool resumed_ = false;
  bool finished_ = false;
  bool checkpoint_is_blank_ = false;  // this job wrote it, and it holds no training
  double earlier_seconds_ = 0;
  double load_seconds_ = 0;
  double next_checkpoint_ = 0;  // on `watch_`
};

}  // namespace hyperclr
