#include "model/study/study.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/evaluate/assessment.h"
#include "model/evaluate/evaluation_json.h"
#include "model/report/slices.h"
#include "model/run/layout.h"
#include "model/run/metrics_file.h"
#include "model/study/folder.h"

namespace hyperclr::study {
namespace {

using Json = nlohmann::ordered_json;

Json test_scores(const Dataset& data, const UserSubset& tested, std::span<const Rank> ranks) {
  return evaluation_json(summarize(data.log, data.split.record.protocol, tested.targets, ranks));
}

}  // namespace

Study::Study(StudyOptions options, Device& device, const Note& note)
    : options_(std::move(options)), device_(device) {
  std::vector<Variant>& variants = options_.plan.variants;
  if (variants.at(0).settings.seed > INT32_MAX - (options_.seeds - 1)) {
    throw UsageError(phrase("the seeds would pass {}; lower `seed`", INT32_MAX));
  }
  check_folder(options_.out);

  Request& request = options_.request;
  request.refit = false;
  inputs_.data = read_dataset(options_.logs, request.reading, request.splitting, note);
  const auto& [log, split] = inputs_.data;
  if (!request.items.empty())
    inputs_.catalog = read_catalog(request.items, log.item_ids, log.reading.encoding, note);
  events_ = fingerprint(log, split.record);

  // The seen filter and the users who are scored belong to the protocol, whatever a preset says.
  // With moments, each model deals with repeats in its own way.
  const Auto<bool> filter_seen = settle(variants[0].settings, device, log, split).filter_seen;
  for (Variant& variant : variants) {
    if (!split.record.protocol.by_moments) variant.settings.filter_seen = filter_seen;
    variant.settings.score_users = variants[0].settings.score_users;
    variant.settings.score_moments = variants[0].settings.score_moments;
    check(settle(variant.settings, device, log, split));
  }
  tested_ = scored_subset(log, split.test, split.record.protocol, variants[0].settings);
  for (int32_t round = 0; round < options_.seeds; ++round) {
    for (size_t v = 0; v < variants.size(); ++v) {
      Settings settings = variants[v].settings;
      settings.seed += round;
      trials_.push_back({v, settings, run_folder(options_.out, variants[v].name, settings.seed)});
      run_state(trials_.back());
    }
  }
  claim_folder(options_.out);
}

Results Study::run(const Observer& observer, const std::function<bool()>& should_stop) const {
  const Poll poll = [&] {
    if (should_stop()) throw Stopped("stopped between two trainings");
  };
  const Dataset& data = inputs_.data;
  Results results{options_.plan, tested_};
  for (const Variant& variant : results.plan.variants) {
    results.variants.push_back(
        {.name = variant.name,
         .asked = variant.settings,
         .settings = settle(variant.settings, device_, data.log, data.split)});
  }
  for (size_t number = 1; const Trial& trial : trials_) {
    poll();
    const RunState::Kind kind = run_state(trial);
    observer.note(fmt::format("Run {} of {}: {}, seed {}{}", number++, trials_.size(),
                              results.variants[trial.variant].name, trial.settings.seed,
                              kind == RunState::finished ? ", has already finished" : ""));
    VariantResult& variant = results.variants[trial.variant];
    try {
      if (kind != RunState::finished) train(trial, kind, observer, should_stop);
      variant.runs.push_back(score(trial, variant, poll));
    } catch (const NotFinite& error) {
      variant.runs.push_back({trial.settings.seed, error.what()});
    }
    const std::string& failure = variant.runs.back().failure;
    if (!failure.empty()) observer.note("It diverged: " + failure);
  }

  const auto ranks = popularity_ranks(
      data.log, shares_of(EarlierRun{data.log, data.split.record, false}.learned_counts()),
      tested_.targets,
      rules_filter_seen(results.variants[0].settings, data.log.histories, data.split));
  results.popularity = figures_of({{"test", test_scores(data, tested_, ranks)}});
  results.popularity_gains = gains_of(tested_.targets, ranks);
  conclude(results, tested_.targets, data.split.record.protocol);
  write_results(options_.out, results, inputs_);
  return results;
}

RunState::Kind Study::run_state(const Trial& trial) const {
  const auto [kind, difference] = state_of_run(trial.folder, trial.settings, inputs_.data, events_);
  if (kind == RunState::foreign && !options_.overwrite) {
    layout::fail(trial.folder,
                 phrase("its run {}; choose another `out`, or add `overwrite=true` to "
                        "replace such runs",
                        difference));
  }
  return kind;
}

void Study::train(const Trial& trial, RunState::Kind kind, const Observer& observer,
                  const std::function<bool()>& should_stop) const {
  const bool resume = kind == RunState::unfinished;
  const auto amend = [&](Request& request) {
    const Settings settings =
        resume ? with_device_settings(request.settings, trial.settings) : trial.settings;
    request = options_.request;
    request.settings = settings;
  };
  Job({.out = trial.folder,
       .overwrite = kind == RunState::foreign,
       .force = true,
       .resume = resume,
       .amend = amend,
       .inputs = &inputs_},
      observer.note)
      .run(device_, observer, should_stop);
}

// The paired test needs each target's rank, so the saved model ranks the test targets again.
RunResult Study::score(const Trial& trial, VariantResult& variant, const Poll& poll) const {
  const Run run = load_run(trial.folder);
  RunResult result{trial.settings.seed,
                   run.failure,
                   {},
                   decode_epochs(read_run_file(trial.folder, layout::kEpochs))};
  if (!run.failure.empty()) return result;

  const Log& log = inputs_.data.log;
  const std::vector<Rank> ranks = rank_queries({device_, run.model}, log, tested_.targets, poll);
  const Json metrics = Json::parse(read_run_file(trial.folder, layout::kMetrics));
  result.figures = figures_of({{"test", test_scores(inputs_.data, tested_, ranks)},
                               {"valid", metrics.at("valid")},
                               {"epochs", metrics.at("epochs")},
                               {"best_epoch", metrics.at("best_epoch")},
                               {"seconds", metrics.at("seconds")}});
  const auto count = static_cast<double>(variant.scored_runs() + 1);
  if (count == 1) {
    variant.settings = run.model.settings;
    variant.examples = example_lists({device_, run.model}, log, tested_.targets);
    variant.gains.resize(ranks.size());
  }
  const std::vector<double> gains = gains_of(tested_.targets, ranks);
  for (size_t t = 0; t < gains.size(); ++t)
    variant.gains[t] += (gains[t] - variant.gains[t]) / count;
  return result;
}

}  // namespace hyperclr::study
