#include "model/run/job.h"

#include <fmt/format.h>

#include <numeric>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/stop.h"
#include "model/base/text.h"
#include "model/report/run_report.h"
#include "model/run/broadcast.h"
#include "model/run/forget.h"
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

void expect_one_folder(Processes& processes, const fs::path& out) {
  const std::vector<std::string> folders = processes.gather_texts(out);
  if (std::ranges::count(folders, out.string()) == processes.size()) return;
  throw UsageError(phrase(
      "the ranks train one model, so they need the same `out`; for a separate run in each process, "
      "set HYPERCLR_ALONE=1"));
}

// Of the filters that apply to the events of an earlier run too.
bool drops_the_same(const Filters& before, Filters now) {
  const auto is_forgotten = [&](const std::string& id) { return before.forgotten.contains(id); };
  if (std::ranges::all_of(now.drop_users, is_forgotten)) now.drop_users = before.drop_users;
  now.where = before.where;
  return now == before;
}

// Those whom this run drops by name, and the earlier run's users whom it leaves out as forgotten.
std::vector<std::string> dropped_users(const Filters& filters, const std::optional<Run>& earlier) {
  std::vector<std::string> ids = filters.drop_users;
  if (!earlier) return ids;
  std::ranges::copy(earlier->log.reading.filters.drop_users, std::back_inserter(ids));
  std::ranges::copy_if(earlier->log.user_ids, std::back_inserter(ids),
                       [&](const std::string& id) { return filters.forgotten.contains(id); });
  return ids;
}

}  // namespace

Job::Job(JobOptions options, const Note& note) : options_(std::move(options)) {
  expect_one_folder(processes(), options_.out);
  try {
    if (processes().leads()) open(note);
    finished_ = processes().any(finished_);
    if (finished_) return;
    broadcast(processes(), data_);
    broadcast(processes(), record_, start_);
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
    layout::fail(
        options_.out,
        phrase(
            "it holds an unfinished run; add `resume=true` to continue it, or `overwrite=true`"));
  } else if (!options_.overwrite && writer_->holds_run()) {
    layout::fail(options_.out,
                 phrase("it holds a run; add `overwrite=true`, or choose another `out`"));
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
  record_ = {request, earlier ? earlier->id : ""};
  start_ = {request.settings};
  // Reading may take long, and --resume must know the options. But another run's checkpoint stays
  // until the inputs have proved good.
  if (!writer_->holds_checkpoint()) save_checkpoint(start_);
  read_inputs(earlier, note);
}

void Job::resume(const Note& note) {
  auto [job, state] = writer_->read_checkpoint();
  record_ = std::move(job);
  start_ = std::move(state);
  resumed_ = true;
  earlier_seconds_ = record_.seconds;
  Request& request = record_.request;
  request = resumed_request(request, start_.settings);
  start_.settings = with_device_settings(start_.settings, request.settings);
  read_inputs(earlier_run(request, record_.started_from), note);
  note("Resuming " + place_of(start_));
}

void Job::expect_finished_as_asked(const Note& note) {
  const Run run = load_run(options_.out);
  const Request request = resumed_request(run.request, run.model.settings);
  if (request.init_from == fs::canonical(options_.out) || run.events_erased > 0) {
    const SplitOptions& before = run.request.splitting;
    if (request.splitting.kind != before.kind || request.splitting.date != before.date ||
        request.splitting.targets != before.targets) {
      throw Changed("the split has changed");
    }
    expect_nothing_new(run, note);
  } else {
    record_ = {.request = request};
    read_data(earlier_run(request, run.started_from), note);
    data_.split.record.absent_events = run.split.absent_events;  // the run's lack dropped users'
    expect_same_events(fingerprint(run.log, run.split), fingerprint(data_.log, data_.split.record));
  }
  if (!run.failure.empty()) layout::fail(options_.out, "its training broke off: " + run.failure);
  finished_ = true;
}

// For a run whose inputs cannot be read again as they were: it has replaced the run that it started
// from, or has since forgotten users.
void Job::expect_nothing_new(const Run& run, const Note& note) {
  Request night = inherited_request(run);
  options_.amend(night);
  const EarlierRun whole{run.log, run.split, /*refitted=*/true};
  Dataset data = options_.inputs
                     ? options_.inputs->data
                     : read_events(options_.logs, night.reading, night.splitting, note, &whole);
  const Seen seen = find_seen(whole, data.log);
  const int64_t added = data.log.histories.size() + seen.late_events -
                        std::accumulate(seen.counts.begin(), seen.counts.end(), int64_t{0});
  const bool alike = drops_the_same(run.log.reading.filters, data.log.reading.filters);
  if (added == 0 && alike) return;
  // Standard input can be read only once.
  if (std::error_code none; fs::equivalent(options_.init_from, options_.out, none)) {
    read_ahead_ = std::move(data);
  }
  throw Changed(alike ? fmt::format("the run has finished, and the log has {} that it lacks",
                                    counted(added, "event"))
                      : "an option that reads the log has changed");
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
  if (id.empty()) throw Changed(phrase("the run began without `init_from`"));
  Run earlier = load_run(request.init_from);
  if (earlier.id != id) {
    throw Changed(phrase("`init_from` has changed: {} is not the run that this one began from",
                         escaped(request.init_from.string())));
  }
  return earlier;
}

void Job::read_data(const std::optional<Run>& earlier, const Note& note) {
  const Request& request = record_.request;
  const std::optional<EarlierRun> seen =
      earlier ? std::optional(earlier->as_earlier()) : std::nullopt;
  const EarlierRun* start = seen ? &*seen : nullptr;
  if (options_.inputs) {
    data_ = options_.inputs->data;
  } else if (read_ahead_) {
    data_ = hold_out(std::move(*read_ahead_), request.reading, request.splitting, note, start);
  } else {
    data_ = read_dataset(options_.logs, request.reading, request.splitting, note, start);
  }
}

void Job::read_inputs(const std::optional<Run>& earlier, const Note& note) {
  Request& request = record_.request;
  read_data(earlier, note);
  Log& log = data_.log;
  const Fingerprint events = fingerprint(log, data_.split.record);
  if (record_.events) {
    expect_same_events(*record_.events, events);
  } else if (!options_.force) {
    writer_->refuse_far_smaller(events.events);
  }
  record_.events = events;
  note(
      fmt::format("Log: {} users, {} items, {} events", events.users, events.items, events.events));
  erase_traces(dropped_users(request.reading.filters, earlier), log, data_.split.record,
               request.reading);

  if (earlier && start_.weights.empty()) inherit(*earlier, data_, start_);
  if (request.items.empty()) {
    catalog_ = earlier ? earlier->catalog.for_items(log.item_ids) : Catalog{.ids = log.item_ids};
  } else {
    catalog_ = options_.inputs
                   ? options_.inputs->catalog
                   : read_catalog(request.items, log.item_ids, log.reading.encoding, note);
  }
}

Outcome Job::run(Device& device, Observer observer, const std::function<bool()>& should_stop) {
  next_checkpoint_ = 0;  // the first holds what the automatic settings have become
  if (!processes().leads()) observer = {};
  // Processes can stop only where they all ask, and not in the middle of one's own work.
  std::optional<StopScope> unbroken;
  if (processes().size() > 1) unbroken.emplace([] { return false; });
  observer.wants_checkpoint = [&] {
    return processes().any(should_stop() ||
                           (processes().leads() && watch_.seconds() >= next_checkpoint_));
  };
  observer.checkpoint = [&](const TrainingState& state) {
    if (processes().leads()) save_checkpoint(state);
    if (!processes().any(should_stop())) return;
    throw Stopped(fmt::format("stopped {}, and saved a checkpoint", place_of(state)));
  };
  if (!processes().leads()) return train_and_save(device, observer);
  try {
    return train_and_save(device, observer);
  } catch (const Stopped&) {
    throw;
  } catch (const NotFinite&) {
    writer_->discard_checkpoint();  // it leads to the same end
    throw;
  } catch (...) {
    clear_up();
    if (writer_->holds_checkpoint())
      observer.note(phrase("`resume=true` continues from the last checkpoint"));
    throw;
  }
}

Outcome Job::train_and_save(Device& device, const Observer& observer) {
  const bool refit = record_.request.refit;
  Outcome outcome = train(device, data_.log, data_.split, std::move(start_), refit, observer);
  if (processes().leads()) save(outcome, device);
  processes().meet();  // a failed save must be known before any process closes its device
  return outcome;
}

void Job::save(Outcome& outcome, const Device& device) {
  const Request& request = record_.request;
  const std::string folder = escaped(options_.out.string());
  if (!outcome.failure.empty() && writer_->holds_run()) {
    throw NotFinite(fmt::format("{}. The earlier run in {} was kept", outcome.failure, folder));
  }
  const RunFacts facts{device.is_gpu(), hardware_of(device), load_seconds_, seconds()};
  RunFiles reports{
      {layout::kEpochs, encode_epochs(outcome)},
      {layout::kReport, report::run_report(data_, catalog_.titles, request.settings, outcome,
                                           facts.total_seconds, facts.hardware)}};
  if (outcome.scores) {
    reports[layout::kMetrics] = encode_metrics(data_, outcome, *outcome.scores, facts);
  }
  checkpoint_is_blank_ = false;
  writer_->save({.log = std::move(data_.log),
                 .model = std::move(outcome.model),
                 .catalog = std::move(catalog_),
                 .split = std::move(data_.split.record),
                 .refitted = outcome.refitted,
                 .request = request,
                 .started_from = record_.started_from,
                 .failure = outcome.failure},
                std::move(reports));
}

void Job::save_checkpoint(const TrainingState& state) {
  const Stopwatch cost;
  record_.seconds = seconds();
  checkpoint_is_blank_ = false;  // after a full disk, even a blank one serves --resume
  writer_->save_checkpoint(record_, state);
  checkpoint_is_blank_ = !resumed_ && state.optimizer.steps == 0 && state.epochs.empty();
  next_checkpoint_ = watch_.seconds() + std::max(kShortestWait, kWaitPerCost * cost.seconds());
}

// A job that fails before it has anything to keep leaves the folder as it was.
void Job::clear_up() const {
  if (checkpoint_is_blank_) writer_->discard_checkpoint();
}

}  // namespace hyperclr
