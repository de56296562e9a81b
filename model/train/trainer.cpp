#include "model/train/trainer.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/stop.h"
#include "model/base/stopwatch.h"
#include "model/rank/blend/tuning.h"
#include "model/settings/automatic.h"
#include "model/train/device_choice.h"
#include "model/train/learner.h"
#include "model/train/memory_estimate.h"

namespace hyperclr {
namespace {

class Training {
 public:
  Training(Device& device, const Log& log, const Split& split, TrainingState start,
           const Observer& observer)
      : device_(device),
        log_(log),
        split_(split),
        observer_(observer),
        state_(std::move(start)),
        validated_(sample_users(log, split.valid, state_.settings.score_epoch_users)) {}

  Outcome run(bool refit) {
    offer_checkpoint();
    check_against_cpu(device_, state_.settings);
    if (!validated_.is_whole()) observer_.note("Epochs are validated on " + describe(validated_));
    try {
      fit();
      choose_prior_weight(choose_blend());
      score();
      if (refit) fit_every_event();
    } catch (const NotFinite& error) {
      outcome_.failure = fmt::format("{} in {}; lower lr", error.what(), stage_);
      if (state_.best_epoch == 0) {
        throw NotFinite(outcome_.failure + ". No epoch gave a model to keep");
      }
      restore_scored_model();
    }
    outcome_.epochs = std::move(state_.epochs);
    outcome_.best_epoch = state_.best_epoch;
    return std::move(outcome_);
  }

 private:
  // For long work on the host, which may be asked to stop, while no learner is at work.
  template <class Work>
  auto stoppably(Work work) {
    try {
      return work();
    } catch (const Stopped&) {
      offer_checkpoint();
      throw;
    }
  }

  int32_t items() const { return static_cast<int32_t>(log_.item_ids.size()); }

  // Its models have an empty prior.
  Learner learner_for(const Histories& events) {
    const Settings& settings = state_.settings;
    return {device_, settings, events, stoppably([&] {
              return build_all_but_prior(events, items(), settings, device_.host_threads());
            }),
            state_.weights};
  }

  std::shared_ptr<const Sparse> prior_of(const Histories& events) {
    return std::make_shared<Sparse>(stoppably(
        [&] { return build_prior(events, items(), state_.settings, device_.host_threads()); }));
  }

  // While a learner is at work, it holds the optimizer's part of the state.
  void take_up(Learner& learner) {
    if (state_.optimizer.steps > 0) learner.restore(std::exchange(state_.optimizer, {}));
  }

  void offer_checkpoint(const Learner* at_work = nullptr) {
    if (!observer_.wants_checkpoint()) return;
    if (at_work != nullptr) state_.optimizer = at_work->save();
    observer_.checkpoint(state_);
    if (at_work != nullptr) state_.optimizer = {};
  }

  double validate(const Model& model, const Learner* at_work = nullptr) {
    return quality(device_, model, log_.histories, validated_.targets,
                   [&] { offer_checkpoint(at_work); });
  }

  // Takes the steps that are left of the pass, and returns the mean loss of them all.
  double finish_pass(Learner& learner, int32_t epochs_left) {
    // Reading the loss makes a GPU wait, so it is read now and then.
    const int32_t interval = device_.is_gpu() ? 64 : 1;
    TrainingState::Pass& pass = state_.pass;
    stage_ = fmt::format("{}epoch {}", state_.fitted ? "refit " : "", pass.epoch);
    Stopwatch watch;
    const int32_t resumed_steps = pass.steps;
    const int32_t steps = learner.start_epoch(pass.epoch, pass.steps);
    while (pass.steps < steps) {
      learner.step();
      ++pass.steps;
      if (pass.steps % interval != 0 && pass.steps != steps) continue;
      pass.loss += learner.take_loss();
      if (!std::isfinite(pass.loss)) throw NotFinite("the loss is not finite");
      pass.seconds += watch.seconds();
      observer_.progress(
          {state_.fitted, pass.epoch, epochs_left, pass.steps, steps, resumed_steps});
      offer_checkpoint(&learner);
      watch = {};
    }
    return pass.loss / std::max(steps, 1);
  }

  int32_t last_epoch() const {
    const Settings& settings = state_.settings;
    if (!model_of(settings).needs.steps) return 1;
    return std::min(settings.epochs, std::max(state_.best_epoch, 1) + settings.patience);
  }

  double best_ndcg() const { return state_.epochs[state_.best_epoch - 1].valid_ndcg; }

  // Epochs are validated without the prior, even if its weight is given. A run's own settings then
  // choose the same epoch again.
  void fit() {
    outcome_.model = best_model();
    outcome_.model.prior = prior_of(split_.training);
  }

  // Only the best weights are kept, here and in a checkpoint. Their tables follow from them.
  Model best_model() {
    Learner learner = learner_for(split_.training);
    if (!state_.fitted) run_epochs(learner);
    return learner.snapshot_of(state_.weights);
  }

  void run_epochs(Learner& learner) {
    take_up(learner);
    while (state_.pass.epoch <= last_epoch()) {
      const int32_t epoch = state_.pass.epoch;
      const double loss = finish_pass(learner, last_epoch() - epoch);
      const Stopwatch watch;
      Model model = learner.snapshot();
      const double ndcg = validate(model, &learner);
      state_.epochs.push_back({epoch, loss, ndcg, state_.pass.seconds, watch.seconds()});
      state_.pass = {.epoch = epoch + 1};
      if (state_.best_epoch == 0 || ndcg > best_ndcg()) {
        state_.best_epoch = epoch;
        state_.weights = std::move(model.weights);
      }
      observer_.epoch_done(state_.epochs.back());
    }
    state_.fitted = true;
    state_.pass = {};
  }

  Signals signals_of(const Histories& events, const Model& model) const {
    return {events, *model.prior, state_.settings.graph_window};
  }

  BlendTables tabulate(const Signals& signals, const Signals::Row& weights) {
    return stoppably([&] { return signals.tabulate(weights, device_.host_threads()); });
  }

  void add_prior_and_blend(Model& model, const Histories& events) {
    model.prior = prior_of(events);
    if (blend_weights_) model.blend = tabulate(signals_of(events, model), *blend_weights_);
  }

  // No model is held while another trains, so after a failure the last good one is made again.
  void restore_scored_model() {
    const StopScope unbroken([] { return false; });
    outcome_.model = {};
    outcome_.model = learner_for(split_.training).snapshot();
    outcome_.model.settings.prior_weight.choose(0);
    add_prior_and_blend(outcome_.model, split_.training);
  }

  // Gives the model a blend if validation gains by it, and returns the validation score. No
  // checkpoint holds the blend, since it follows from the best weights.
  double choose_blend() {
    if (!state_.settings.blend) return best_ndcg();
    Model& model = outcome_.model;
    Signals signals = signals_of(split_.training, model);
    const Auto<double> prior_weight = std::exchange(model.settings.prior_weight, {});
    const Signals::Row weights = device_.ranks().from_first(
        [&] { offer_checkpoint(); },
        [&](const Poll& poll) {
          return tune_blend(device_, model, signals, log_.histories, split_.valid, poll);
        });
    const double before = best_ndcg();
    model.blend = tabulate(signals, weights);
    const double after = validate(model);
    model.settings.prior_weight = prior_weight;
    if (after <= before) {
      model.blend = {};
      return before;
    }
    blend_weights_ = weights;
    observer_.note(
        fmt::format("The blend takes valid NDCG@10 from {:.4f} to {:.4f}", before, after));
    return after;
  }

  // `best` is the validation score with a weight of 0.
  void choose_prior_weight(double best) {
    if (state_.settings.prior_weight.chosen) return;
    double best_weight = 0;
    for (const double candidate : {0.1, 0.2, 0.4, 0.8}) {
      outcome_.model.settings.prior_weight.value = candidate;
      if (const double ndcg = validate(outcome_.model); ndcg > best) {
        best = ndcg;
        best_weight = candidate;
      } else if (is_sampled(state_.settings)) {
        break;  // on a large log a validation is dear, and a loss is not noise
      }
    }
    state_.settings.prior_weight.choose(best_weight);
    outcome_.model.settings = state_.settings;
    observer_.note(
        fmt::format("Best epoch: {}, with prior.weight={}", state_.best_epoch, best_weight));
  }

  void score() {
    const Poll poll = [&] { offer_checkpoint(); };
    const Model& model = outcome_.model;
    const int32_t most = state_.settings.score_users;
    Outcome::Scores scores;
    scores.tested = sample_users(log_, split_.test, most);
    if (!scores.tested.is_whole()) {
      observer_.note(fmt::format("Scoring {}; --set score.users=all scores every one",
                                 describe(scores.tested)));
    }
    scores.valid =
        evaluate(device_, model, log_, sample_users(log_, split_.valid, most).targets, poll);
    const std::vector<Query>& targets = scores.tested.targets;
    const Stopwatch watch;
    scores.test_ranks = rank_queries(device_, model, log_, targets, poll);
    scores.test = summarize(log_.histories, targets, scores.test_ranks);
    scores.seconds = watch.seconds();
    scores.samples = sample_lists(device_, model, log_, targets);
    note_new_users(targets);
    outcome_.scores = std::move(scores);
  }

  void note_new_users(std::span<const Query> targets) const {
    const auto count = std::ranges::count_if(targets, [&](const Query& target) {
      return !target.cold && outcome_.model.lacks_embedding(target.known_as);
    });
    if (count == 0) return;
    observer_.note(fmt::format(
        "Test targets of new users, who have no embedding and get the average one: {}", count));
  }

  // A short continuation, on graphs that are rebuilt from all events.
  Model refitted_model() {
    const int32_t epochs = ceil_div(state_.best_epoch, 5);
    Learner learner = learner_for(log_.histories);
    take_up(learner);
    while (state_.pass.epoch <= epochs) {
      const int32_t epoch = state_.pass.epoch;
      const double loss = finish_pass(learner, epochs - epoch);
      state_.pass = {.epoch = epoch + 1};
      observer_.note(fmt::format("Refit {} of {}  loss {:.4f}", epoch, epochs, loss));
    }
    Model model = learner.snapshot();
    validate(model, &learner);  // only to see that its scores are finite
    return model;
  }

  void fit_every_event() {
    outcome_.model = {};
    outcome_.model = refitted_model();
    // A checkpoint would now lack the refit's optimizer, so the run goes on to its end.
    const StopScope unbroken([] { return false; });
    add_prior_and_blend(outcome_.model, log_.histories);
    outcome_.refitted = true;
  }

  Device& device_;
  const Log& log_;
  const Split& split_;
  const Observer& observer_;
  TrainingState state_;
  UserSample validated_;  // by each epoch, and by each choice that follows
  Outcome outcome_;
  std::optional<Signals::Row> blend_weights_;
  std::string stage_ = "scoring";
};

}  // namespace

Settings settle(const Settings& settings, Device& device, const Log& log, const Split& split) {
  check(settings);
  if (settings.hypergraph_kernel == "cusparse" && !device.is_gpu()) {
    throw UsageError("hypergraph.kernel=cusparse needs a GPU; set hypergraph.kernel=own");
  }
  return choose_settings(settings, log.histories, split, device.fastest_precision());
}

Outcome train(Device& device, const Log& log, const Split& split, TrainingState start, bool refit,
              const Observer& observer) {
  Settings& settings = start.settings;
  settings = settle(settings, device, log, split);
  const NetworkSize size{static_cast<int32_t>(log.item_ids.size()), log.histories.users()};
  if (!start.weights.empty() &&
      start.weights.size() != make_network(settings, size)->parameters().size()) {
    throw std::runtime_error("the saved weights do not fit this network; train again");
  }
  observer.note(fmt::format(
      "Settings: max_len={} batch_tokens={} ema={} dropout={} filter_seen={} precision={} "
      "negatives={}",
      settings.max_len.value, settings.batch_tokens.value, settings.ema.value,
      settings.dropout.value, settings.filter_seen.value, settings.precision,
      is_sampled(settings) ? std::to_string(settings.negatives) : "all"));
  check_memory(estimate_memory(device, log, split, settings, Extent::whole_run), settings, device,
               observer.note);
  return Training(device, log, split, std::move(start), observer).run(refit);
}

Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
              const Observer& observer) {
  return train(device, log, split_last(log.histories), {settings}, refit, observer);
}

}  // namespace hyperclr
