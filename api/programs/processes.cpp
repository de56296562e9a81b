#include "api/programs/processes.h"

#include "api/options.h"
#include "api/train.h"
#include "engine/processes/launch.h"
#include "model/base/stopwatch.h"
#include "model/run/broadcast.h"
#include "model/train/device_choice.h"
#include "model/train/profile.h"

namespace hyperclr {

int process_count() { return launch_of_process().size; }

bool is_first_process() { return launch_of_process().process == 0; }

void claim_cores() { undo_default_binding(); }

int default_threads() { return permitted_cores(); }

TrainingGroup::TrainingGroup() : processes_(std::make_unique<Processes>(start_processes())) {}

TrainingGroup::~TrainingGroup() = default;

void TrainingGroup::together(const std::function<void()>& work) {
  try {
    processes_->together(work);
  } catch (const Stranded& error) {
    throw FailedAlone(error.what());
  }
}

TrainResult TrainingGroup::train_to_folder(const LogSource& log, const TrainOptions& options,
                                           const Monitor& monitor) {
  TrainResult result;
  together([&] { result = hyperclr::train_to_folder(log, options, monitor, *processes_); });
  return result;
}

std::string TrainingGroup::time_steps(const LogSource& log, const TrainOptions& options,
                                      int32_t steps, bool by_op, const Note& note) {
  std::string table;
  Processes& processes = *processes_;
  together([&] {
    Request request;
    amend(request, options);
    check(request.settings);
    const Stopwatch watch;
    Dataset data;
    if (processes.leads()) data = read_dataset(log, request.reading, request.splitting, note);
    broadcast(processes, data);
    const double read_seconds = watch.seconds();
    const auto device =
        open_device(options.hardware.device, options.hardware.threads, note, processes);
    const Settings settings = settle(request.settings, *device, data.log, data.split);
    StepProfile times = profile_steps(*device, data.log, data.split, settings, steps, by_op, note);
    times.read_seconds = read_seconds;
    if (processes.leads()) table = describe(times);
  });
  return table;
}

}  // namespace hyperclr
