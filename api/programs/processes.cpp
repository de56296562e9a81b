#include "api/programs/processes.h"

#include "api/options.h"
#include "api/train.h"
#include "engine/ranks/launch.h"
#include "model/base/stopwatch.h"
#include "model/run/broadcast.h"
#include "model/train/device_choice.h"
#include "model/train/profile.h"

namespace hyperclr {

int process_count() { return launch_of_process().size; }

bool is_first_process() { return launch_of_process().rank == 0; }

void claim_cores() { undo_default_binding(); }

int default_threads() { return permitted_cores(); }

TrainingGroup::TrainingGroup() : ranks_(std::make_unique<Ranks>(start_ranks())) {}

TrainingGroup::~TrainingGroup() = default;

void TrainingGroup::together(const std::function<void()>& work) {
  try {
    ranks_->together(work);
  } catch (const Stranded& error) {
    throw FailedAlone(error.what());
  }
}

TrainResult TrainingGroup::train_to_folder(const LogSource& log, const TrainOptions& options,
                                           const Monitor& monitor) {
  TrainResult result;
  together([&] { result = hyperclr::train_to_folder(log, options, monitor, *ranks_); });
  return result;
}

std::string TrainingGroup::time_steps(const LogSource& log, const TrainOptions& options,
                                      int32_t steps, bool by_op, const Note& note) {
  std::string table;
  Ranks& ranks = *ranks_;
  together([&] {
    Request request;
    amend(request, options);
    check(request.settings);
    const Stopwatch watch;
    Dataset data;
    if (ranks.leads()) data = read_dataset(log, request.reading, request.splitting, note);
    broadcast(ranks, data);
    const double read_seconds = watch.seconds();
    const auto device = open_device(options.hardware.device, options.hardware.threads, note, ranks);
    const Settings settings = settle(request.settings, *device, data.log, data.split);
    StepProfile times = profile_steps(*device, data.log, data.split, settings, steps, by_op, note);
    times.read_seconds = read_seconds;
    if (ranks.leads()) table = describe(times);
  });
  return table;
}

}  // namespace hyperclr
