#include "model/train/trainer.h"

#include <fmt/format.h>
#include <malloc.h>

#include "model/base/phrase.h"
#include "model/data/log_shape.h"
#include "model/train/device_choice.h"
#include "model/train/fit.h"
#include "model/train/memory_estimate.h"
#include "model/train/tuning.h"

namespace hyperclr {
namespace {

Outcome::Scores test(Training& run, const DeviceModel& model) {
  run.clock.begin("test");
  const Log& log = run.log;
  const int32_t most = run.state.settings.score_users;
  Outcome::Scores scores{.tested = subset_of_users(log, run.split.test, most)};
  if (!scores.tested.is_whole()) {
    run.observer.note(
        phrase("Scoring {}; `settings` score.users=all scores every one", describe(scores.tested)));
  }
  scores.valid =
      evaluate(model, log, subset_of_users(log, run.split.valid, most).targets, run.poll());
  const std::vector<Query>& targets = scores.tested.targets;
  const Stopwatch watch;
  scores.test_ranks = rank_queries(model, log, targets, run.poll());
  scores.test = summarize(log.histories, targets, scores.test_ranks);
  scores.seconds = watch.seconds();
  scores.examples = example_lists(model, log, targets);

  const auto of_new_users = std::ranges::count_if(targets, [&](const Query& target) {
    return !target.cold && model.network->model().lacks_embedding(target.known_as);
  });
  if (of_new_users > 0) {
    run.observer.note(
        fmt::format("Test targets of new users, who have no embedding and get the average one: {}",
                    of_new_users));
  }
  return scores;
}

// A GPU scores the model where it trained it. A CPU needs the learner's memory for what follows.
Model fit_tune_and_test(Training& run, BlendWeights& blend, Outcome& outcome) {
  std::optional<Fit> fit(std::in_place, run, run.split.training);
  Model model = fit->validated();
  if (!run.device.is_gpu()) fit.reset();
  model.prior = prior_of(run, run.split.training);  // no step reads it, so it comes last
  DeviceModel scored = fit ? fit->on_device() : DeviceModel(run.device, model);
  if (fit) scored.ranker = std::make_shared<DeviceRanker>(run.device, *model.prior, model.blend);
  blend = tune_ranker(run, model, scored);
  outcome.scores = test(run, scored);
  return model;
}

// A short continuation, on graphs that are rebuilt from all events.
Model refit(Training& run, const BlendWeights& blend) {
#ifdef __GLIBC__
  malloc_trim(0);  // or else the many small blocks that tuning has freed stay resident
#endif
  const int32_t epochs = std::max(run.state.best_epoch / 5, 1);
  Model model = Fit(run, run.log.histories).continued(epochs);
  // A checkpoint would now lack the refit's optimizer, so the run goes on to its end.
  const StopScope unbroken([] { return false; });
  add_ranker(run, model, run.log.histories, blend);
  return model;
}

// No model is held while another trains, so after a failure the last good one is made again.
Model recover(Training& run, const BlendWeights& blend) {
  const StopScope unbroken([] { return false; });
  Model model = Fit(run, run.split.training).best_model();
  model.settings.prior_weight.choose(0);
  add_ranker(run, model, run.split.training, blend);
  return model;
}

std::string where_it_failed(const TrainingState& state, bool scored) {
  if (state.fitted && !scored) return "scoring";
  return fmt::format("{}epoch {}", scored ? "refit " : "", state.pass.epoch);
}

Outcome run_stages(Training& run, bool with_refit) {
  Outcome outcome;
  BlendWeights blend;
  try {
    Model model = fit_tune_and_test(run, blend, outcome);
    if (with_refit) model = Model();  // the refit needs its memory
    outcome.model = with_refit ? refit(run, blend) : std::move(model);
    outcome.refitted = with_refit;
  } catch (const NotFinite& error) {
    outcome.failure = fmt::format("{} in {}; lower lr", error.what(),
                                  where_it_failed(run.state, outcome.scores.has_value()));
    if (run.state.best_epoch == 0)
      throw NotFinite(outcome.failure + ". No epoch gave a model to keep");
    outcome.model = recover(run, blend);
  }
  outcome.epochs = std::move(run.state.epochs);
  outcome.best_epoch = run.state.best_epoch;
  outcome.seconds = run.clock.seconds();
  return outcome;
}

}  // namespace

Settings settle(const Settings& settings, Device& device, const Log& log, const Split& split) {
  check(settings);
  if (settings.hypergraph_kernel == Settings::HypergraphKernel::cusparse && !device.is_gpu()) {
    throw UsageError("hypergraph.kernel=cusparse needs a GPU; set hypergraph.kernel=own");
  }
  return choose_settings(settings, shape_of(log.histories, split), device.fastest_precision(),
                         device.filling_rows());
}

Outcome train(Device& device, const Log& log, const Split& split, TrainingState start, bool refit,
              const Observer& observer) {
  Training run{.device = device,
               .log = log,
               .split = split,
               .observer = observer,
               .state = std::move(start)};
  Settings& settings = run.state.settings;
  settings = settle(settings, device, log, split);
  const NetworkSize size{run.items(), log.histories.users()};
  if (!run.state.weights.empty() &&
      run.state.weights.size() != make_network(settings, size)->parameters().size()) {
    throw std::runtime_error("the saved weights do not fit this network; train again");
  }
  observer.note("Settings: " + assignments_of(settings, {"max_len", "batch_tokens", "lr", "ema",
                                                         "dropout", "filter_seen", "precision",
                                                         "negatives", "patience", "min_gain"}));
  check_memory(estimate_memory(device, log, split, settings, Extent::whole_run), settings, device,
               observer.note);
  run.offer_checkpoint();
  check_against_cpu(device, settings);
  run.validated = subset_of_users(log, split.valid, settings.score_epoch_users);
  if (!run.validated.is_whole())
    observer.note("Epochs are validated on " + describe(run.validated));
  return run_stages(run, refit);
}

}  // namespace hyperclr
