#include "model/trainer.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "model/auto_settings.h"
#include "model/blend/tuning.h"
#include "model/device_choice.h"
#include "model/errors.h"
#include "model/learner.h"
#include "model/stopwatch.h"

namespace hyperclr {
namespace {

class Training {
 public:
  Training(Device& device, const Log& log, const Split& split, TrainingState start,
           const Observer& observer)
      : device_(device), log_(log), split_(split), observer_(observer), state_(std::move(start)) {}

  Outcome run(bool refit) {
    offer_checkpoint();
    check_against_cpu(device_, state_.settings);
    try {
      fit();
      choose_prior_weight(choose_blend());
      score();
      note_new_users();
      if (refit) fit_every_event();
    } catch (const NotFinite& error) {
      outcome_.failure = fmt::format("{} in {}; lower lr", error.what(), stage_);
      if (state_.best_epoch == 0) {
        throw NotFinite(outcome_.failure + ". No epoch gave a model to keep");
      }
      outcome_.model.settings.prior_weight.choose(0);
    }
    outcome_.epochs = std::move(state_.epochs);
    outcome_.best_epoch = state_.best_epoch;
    return std::move(outcome_);
  }

 private:
  Learner learner_for(const Histories& events) const {
    return {device_, state_.settings, events, static_cast<int32_t>(log_.item_ids.size()),
            state_.weights};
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
    return quality(device_, model, log_.histories, split_.valid,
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

  void fit() {
    Learner learner = learner_for(split_.training);
    // A checkpoint holds only the best weights. Their tables follow from them.
    if (state_.best_epoch > 0) outcome_.model = learner.snapshot();
    if (state_.fitted) return;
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
        state_.weights = model.weights;
        outcome_.model = std::move(model);
      }
      observer_.epoch_done(state_.epochs.back());
    }
    state_.fitted = true;
    state_.pass = {};
  }

  Signals signals_of(const Histories& events, const Model& model) const {
    return {events, *model.prior, state_.settings.graph_window};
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
    const double before = prior_weight.value == 0 ? best_ndcg() : validate(model);
    model.blend = signals.tabulate(weights);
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
    Outcome::Scores scores{.valid = evaluate(device_, model, log_, split_.valid, poll)};
    const Stopwatch watch;
    scores.test_ranks = rank_queries(device_, model, log_, split_.test, poll);
    scores.test = summarize(log_.histories, split_.test, scores.test_ranks);
    scores.seconds = watch.seconds();
    scores.samples = sample_lists(device_, model, log_, split_.test);
    outcome_.scores = std::move(scores);
  }

  void note_new_users() const {
    const auto count = std::ranges::count_if(split_.test, [&](const Query& target) {
      return !target.cold && outcome_.model.lacks_embedding(target.known_as);
    });
    if (count == 0) return;
    observer_.note(fmt::format(
        "Test targets of new users, who have no embedding and get the average one: {}", count));
  }

  // A short continuation, on graphs that are rebuilt from all events.
  void fit_every_event() {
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
    if (blend_weights_) model.blend = signals_of(log_.histories, model).tabulate(*blend_weights_);
    validate(model, &learner);  // only to see that its scores are finite
    outcome_.model = std::move(model);
    outcome_.refitted = true;
  }

  Device& device_;
  const Log& log_;
  const Split& split_;
  const Observer& observer_;
  TrainingState state_;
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
  observer.note(fmt::format(
      "Settings: max_len={} batch_tokens={} ema={} dropout={} filter_seen={} precision={}",
      settings.max_len.value, settings.batch_tokens.value, settings.ema.value,
      settings.dropout.value, settings.filter_seen.value, settings.precision));
  return Training(device, log, split, std::move(start), observer).run(refit);
}

Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
              const Observer& observer) {
  return train(device, log, split_last(log.histories), {settings}, refit, observer);
}

}  // namespace hyperclr
