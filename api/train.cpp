#include "api/train.h"

#include <fmt/format.h>

#include <cstdlib>

#include "api/options.h"
#include "api/parts.h"
#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/run/job.h"
#include "model/run/layout.h"
#include "model/train/device_choice.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

// Only its owner may read it, since a run holds the whole log.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(fs::temp_directory_path() / "hyperclr-XXXXXX") {
    if (mkdtemp(path_.data()) != nullptr) return;
    layout::fail(path_, phrase("cannot make the folder: {}; give `out`, or set TMPDIR",
                               std::generic_category().message(errno)));
  }

  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                            const Monitor& monitor) {
  return train_to_folder(log, options, monitor, alone());
}

TrainResult train_to_folder(const LogSource& log, const TrainOptions& options,
                            const Monitor& monitor, Processes& processes) {
  if (options.out.empty()) throw UsageError(phrase("`out` is required; see `help`"));
  check(options.hardware);
  const StopScope stoppable(monitor.should_stop);
  Job job({.logs = log,
           .out = options.out,
           .overwrite = options.overwrite,
           .force = options.force,
           .resume = options.resume,
           .init_from = options.init_from,
           .amend = [&](Request& request) { amend(request, options); },
           .processes = &processes},
          monitor.note);
  if (job.finished()) return {.had_finished = true};

  monitor.training_begins();
  const auto device =
      open_device(options.hardware.device, options.hardware.threads, monitor.note, processes);
  const Outcome outcome = job.run(*device, observer_of(monitor), monitor.should_stop);

  TrainResult result;
  if (outcome.scores && processes.leads()) {
    result.metrics = Report{read_run_file(options.out, layout::kMetrics)};
  }
  if (!outcome.failure.empty()) {
    result.failure = fmt::format("{}. The model of epoch {} was kept in {}", outcome.failure,
                                 outcome.best_epoch, escaped(options.out.string()));
  }
  return result;
}

TrainedModel train(const LogSource& log, const TrainOptions& options, const Monitor& monitor) {
  TrainOptions with_folder = options;
  std::optional<TemporaryFolder> temporary;
  if (options.out.empty()) {
    if (options.resume)
      throw UsageError(phrase("`resume=true` needs the run's folder; give `out`"));
    with_folder.out = temporary.emplace().path();
  }
  const TrainResult result = train_to_folder(log, with_folder, monitor);
  if (!result.failure.empty()) {
    throw NotFinite(temporary ? load_run(with_folder.out).failure : result.failure);
  }

  LoadOptions loading;
  loading.hardware.threads = options.hardware.threads;
  const auto parts = std::make_shared<TrainedModel::Parts>(with_folder.out, loading, monitor.note);
  parts->kept_reports = parts->reports();
  return TrainedModel(parts);
}

}  // namespace hyperclr
