#include "model/run/job.h"

#include <fmt/format.h>

#include "include/hyperclr/errors.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/data/read/lists.h"
#include "model/report/run_report.h"
#include "model/run/broadcast.h"
#include "model/run/layout.h"
#include "model/run/metrics_file.h"
#include "model/run/warm_start.h"
#include "model/train/device_choice.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

// The wait for the next checkpoint is this many times as long as the last one took to write.
constexpr double kWaitPerCost = 100;
constexpr double kShortestWait = 1;  // in seconds

std::string place_of(const TrainingState& state) {
  if (state.fitted && state.pass.epoch == 1 && state.pass.steps == 0) {
    return fmt::format("after epoch {}, the last", state.epochs.size());
  }
  return fmt::format("in {}epoch {}, after {} of its steps", state.fitted ? "refit " : "",
                     state.pass.epoch, state.pass.steps);
}

void expect_one_folder(Ranks& ranks, const fs::path& out) {
  const std::vector<std::string> folders = ranks.gather_texts(out);
  if (std::ranges::count(folders, out.string()) == ranks.size()) return;
  throw UsageError(
      "the ranks train one model, so they need the same --out; for a separate run in each process, "
      "set HYPERCLR_ALONE=1");
}

}  // namespace

Job::Job(JobOptions options, const Note& note) : options_(std::move(options)) {
  expect_one_folder(ranks(), options_.out);
  try {
    if (ranks().leads()) open(note);
    finished_ = ranks().any(finished_);
    if (finished_) return;
    broadcast(ranks(), data_);
    broadcast(ranks(), undertaking_, start_);
  } catch (...) {
    clear_up();
    throw;
  }
  load_seconds_ = watch_.seconds();
}

void Job::open(const Note& note) {
  writer_ = std::make_unique<RunWriter>(options_.out);
  if (options_.resume) {
    if (writer_->holds_checkpoint()) return resume(note);
    try {
      if (writer_->holds_run()) return expect_finished_as_asked(note);
    } catch (const Changed&) {
      if (!options_.overwrite) throw;
    }
    note("There is no checkpoint to resume, so the run begins anew, with the options given now");
  } else if (!options_.overwrite && writer_->holds_checkpoint()) {
    layout::fail(options_.out,
                 "it holds an unfinished run; add --resume to continue it, or --overwrite");
  } else if (!options_.overwrite && writer_->holds_run()) {
    layout::fail(options_.out, "it holds a run; add --overwrite, or choose another --out");
  }
  begin(note);
}

void Job::begin(const Note& note) {
  Request request;
  std::optional<Run> earlier;
  if (!options_.init_from.empty()) {
    earlier = load_run(options_.init_from);
    request = inherited_request(*earlier);
    request.init_from = fs::canonical(options_.init_from);  // a link may move on
  }
  options_.amend(request);
  check(request.settings);
  undertaking_ = {request, earlier ? earlier->id : ""};
  start_ = {request.settings};
  // Reading may take long, and --resume must know the options. But another run's checkpoint stays
  // until the inputs have proved good.
  if (!writer_->holds_checkpoint()) save_checkpoint(start_);
  read_inputs(earlier, note);
}

void Job::resume(const Note& note) {
  auto [undertaking, state] = writer_->read_checkpoint();
  undertaking_ = std::move(undertaking);
  start_ = std::move(state);
  resumed_ = true;
  earlier_seconds_ = undertaking_.seconds;
  Request& request = undertaking_.request;
  request = resumed_request(request, start_.settings);
  start_.settings = with_device_settings(start_.settings, request.settings);
  read_inputs(earlier_run(request, undertaking_.started_from), note);
  note("Resuming " + place_of(start_));
}

void Job::expect_finished_as_asked(const Note& note) {
  const Run run = load_run(options_.out);
  const Request request = resumed_request(run.request, run.model.settings);
  if (request.init_from == fs::canonical(options_.out)) {
    throw Changed("the run has finished, and has replaced the one that it started from");
  }
  undertaking_ = {.request = request, .events = fingerprint(run.log, run.split)};
  read_inputs(earlier_run(request, run.started_from), note);
  if (!run.failure.empty()) layout::fail(options_.out, "its training broke off: " + run.failure);
  finished_ = true;
}

Request Job::resumed_request(const Request& before, const Settings& chosen) const {
  Request request = before;
  options_.amend(request);
  expect_same_settings(before, chosen, request);
  request.settings = with_device_settings(before.settings, request.settings);
  if (!options_.init_from.empty()) request.init_from = fs::weakly_canonical(options_.init_from);
  return request;
}

// The run that a resumed one started from. Its events are part of the log.
std::optional<Run> Job::earlier_run(const Request& request, const std::string& id) const {
  if (request.init_from.empty()) return std::nullopt;
  if (id.empty()) throw Changed("the run began without --init-from");
  Run earlier = load_run(request.init_from);
  if (earlier.id != id) {
    throw Changed(fmt::format("--init-from has changed: {} is not the run that this one began from",
                              escaped(request.init_from.string())));
  }
  return earlier;
}

void Job::read_inputs(const std::optional<Run>& earlier, const Note& note) {
  const Request& request = undertaking_.request;
  std::optional<EarlierRun> seen;
  if (earlier) seen.emplace(EarlierRun{earlier->log, earlier->split, earlier->refitted});
  const Inputs* given = options_.inputs;
  data_ = given ? given->data
                : read_dataset(options_.logs, request.reading, request.splitting, note,
                               seen ? &*seen : nullptr);
  const Log& log = data_.log;
  const Fingerprint events = fingerprint(log, data_.split.record);
  if (undertaking_.events) expect_same_events(*undertaking_.events, events);
  undertaking_.events = events;
  note(
      fmt::format("Log: {} users, {} items, {} events", events.users, events.items, events.events));

  if (earlier) {
    if (start_.weights.empty()) start_.weights = inherited_weights(*earlier, request.settings, log);
    titles_ = inherited_titles(*earlier, log);
  }
  if (request.items.empty()) return;
  titles_ =
      given ? given->titles : read_titles(request.items, log.item_ids, note, log.reading.encoding);
}

Outcome Job::run(Device& device, Observer observer, const std::function<bool()>& should_stop) {
  next_checkpoint_ = 0;  // the first holds what the automatic settings have become
  if (!ranks().leads()) observer = {};
  // Ranks can stop only where they all ask, and not in the middle of one's own work.
  std::optional<StopScope> unbroken;
  if (ranks().size() > 1) unbroken.emplace([] { return false; });
  observer.wants_checkpoint = [&] {
    return ranks().any(should_stop() || (ranks().leads() && watch_.seconds() >= next_checkpoint_));
  };
  observer.checkpoint = [&](const TrainingState& state) {
    if (ranks().leads()) save_checkpoint(state);
    if (!ranks().any(should_stop())) return;
    throw Stopped(fmt::format("stopped {}, and saved a checkpoint", place_of(state)));
  };
  if (!ranks().leads()) return train_and_save(device, observer);
  try {
    return train_and_save(device, observer);
  } catch (const Stopped&) {
    throw;
  } catch (const NotFinite&) {
    writer_->discard_checkpoint();  // it leads to the same end
    throw;
  } catch (...) {
    clear_up();
    if (writer_->holds_checkpoint()) observer.note("--resume continues from the last checkpoint");
    throw;
  }
}

Outcome Job::train_and_save(Device& device, const Observer& observer) {
  const bool refit = undertaking_.request.refit;
  Outcome outcome = train(device, data_.log, data_.split, std::move(start_), refit, observer);
  if (ranks().leads()) save(outcome, device);
  ranks().meet();  // a failed save must be known before any rank closes its device
  return outcome;
}

void Job::save(Outcome& outcome, const Device& device) {
  const Request& request = undertaking_.request;
  const std::string folder = escaped(options_.out.string());
  if (!outcome.failure.empty() && writer_->holds_run()) {
    throw NotFinite(fmt::format("{}. The earlier run in {} was kept", outcome.failure, folder));
  }
  const RunFacts facts{device.is_gpu(), hardware_of(device), load_seconds_, seconds()};
  RunFiles reports{
      {layout::kEpochs, encode_epochs(outcome)},
      {layout::kReport, report::run_report(data_, titles_, request.settings, outcome, facts)}};
  if (outcome.scores) {
    reports[layout::kMetrics] = encode_metrics(data_, outcome, *outcome.scores, facts);
  }
  const ReadOptions reading = data_.log.reading;
  checkpoint_is_blank_ = false;
  writer_->save({.log = std::move(data_.log),
                 .model = std::move(outcome.model),
                 .titles = std::move(titles_),
                 .reading = reading,
                 .split = std::move(data_.split.record),
                 .refitted = outcome.refitted,
                 .request = request,
                 .started_from = undertaking_.started_from,
                 .failure = outcome.failure},
                std::move(reports));
}

void Job::save_checkpoint(const TrainingState& state) {
  const Stopwatch cost;
  undertaking_.seconds = seconds();
  checkpoint_is_blank_ = false;  // after a full disk, even a blank one serves --resume
  writer_->save_checkpoint(undertaking_, state);
  checkpoint_is_blank_ = !resumed_ && state.optimizer.steps == 0 && state.epochs.empty();
  next_checkpoint_ = watch_.seconds() + std::max(kShortestWait, kWaitPerCost * cost.seconds());
}

// A job that fails before it has anything to keep leaves the folder as it was.
void Job::clear_up() const {
  if (checkpoint_is_blank_) writer_->discard_checkpoint();
}

}  // namespace hyperclr
