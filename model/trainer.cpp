#include "model/trainer.h"

#include <fmt/format.h>

#include <cmath>

#include "model/auto_settings.h"
#include "model/device_choice.h"
#include "model/errors.h"
#include "model/learner.h"
#include "model/stopwatch.h"

namespace hyperclr {
namespace {

class Training {
 public:
  Training(Device& device, const Log& log, const Settings& settings, const Observer& observer)
      : device_(device), log_(log), observer_(observer), split_(split_last(log.histories)) {
    if (split_.valid.empty()) {
      throw std::runtime_error(
          "no user has three events, so none can be held out; use a longer log");
    }
    if (std::ssize(split_.training.items) == split_.training.users()) {
      throw std::runtime_error(
          "no user keeps two events once the last two are held out, so there is nothing to learn "
          "from; use a longer log");
    }
    settings_ = choose_settings(settings, log.histories, split_);
  }

  Outcome run(bool refit) {
    observer_.note(fmt::format("Settings: max_len={} batch_tokens={} ema={} filter_seen={}",
                               settings_.max_len.value, settings_.batch_tokens.value,
                               settings_.ema.value, settings_.filter_seen.value));
    check_against_cpu(device_, settings_);
    try {
      fit();
      choose_prior_weight();
      score();
      if (refit) fit_every_event();
    } catch (const NotFinite& error) {
      const auto cause = fmt::format("{} in {}; lower lr", error.what(), stage_);
      if (outcome_.best_epoch == 0) throw NotFinite(cause + ". No epoch gave a model to keep");
      outcome_.model.settings.prior_weight.choose(0);
      outcome_.failure =
          fmt::format("{}. The model of epoch {} was kept", cause, outcome_.best_epoch);
    }
    return std::move(outcome_);
  }

 private:
  int32_t items() const { return static_cast<int32_t>(log_.item_ids.size()); }

  double validate(const Model& model) const {
    return quality(device_, model, log_.histories, split_.valid);
  }

  // Returns the mean loss of the steps.
  double run_epoch(Learner& learner, Progress progress) {
    // Reading the loss makes a GPU wait, so it is read now and then.
    const int32_t interval = device_.is_gpu() ? 64 : 1;
    stage_ = fmt::format("{}epoch {}", progress.refitting ? "refit " : "", progress.epoch);
    progress.steps = learner.start_epoch();
    double loss = 0;
    for (progress.step = 1; progress.step <= progress.steps; ++progress.step) {
      learner.step();
      if (progress.step % interval != 0 && progress.step != progress.steps) continue;
      loss += learner.take_loss();
      if (!std::isfinite(loss)) throw NotFinite("the loss is not finite");
      observer_.progress(progress);
    }
    return loss / progress.steps;
  }

  void fit() {
    Learner learner(device_, settings_, split_.training, items());
    const auto last_epoch = [&](int32_t best) {
      return std::min(settings_.epochs, best + settings_.patience);
    };
    double best_ndcg = -1;
    for (int32_t epoch = 1; epoch <= last_epoch(outcome_.best_epoch); ++epoch) {
      const Stopwatch watch;
      const int32_t left = last_epoch(std::max(outcome_.best_epoch, 1)) - epoch;
      const double loss = run_epoch(learner, {.epoch = epoch, .epochs_left = left});
      const double train_seconds = watch.seconds();
      Model model = learner.snapshot();
      const double ndcg = validate(model);
      outcome_.epochs.push_back(
          {epoch, loss, ndcg, train_seconds, watch.seconds() - train_seconds});
      observer_.epoch_done(outcome_.epochs.back());
      if (ndcg > best_ndcg) {
        best_ndcg = ndcg;
        outcome_.best_epoch = epoch;
        outcome_.model = std::move(model);
      }
    }
  }

  void choose_prior_weight() {
    Auto<double>& weight = outcome_.model.settings.prior_weight;
    if (weight.chosen) return;
    // The epochs were validated with a weight of 0.
    double best_weight = 0;
    double best_ndcg = outcome_.epochs[outcome_.best_epoch - 1].valid_ndcg;
    for (const double candidate : {0.1, 0.2, 0.4, 0.8}) {
      weight.value = candidate;
      if (const double ndcg = validate(outcome_.model); ndcg > best_ndcg) {
        best_ndcg = ndcg;
        best_weight = candidate;
      }
    }
    weight.choose(best_weight);
    observer_.note(
        fmt::format("Best epoch: {}, with prior.weight={}", outcome_.best_epoch, best_weight));
  }

  void score() {
    const Evaluation valid = evaluate(device_, outcome_.model, log_, split_.valid);
    const Stopwatch watch;
    const Evaluation test = evaluate(device_, outcome_.model, log_, split_.test);
    outcome_.scores = {valid, test, watch.seconds()};
  }

  // A short continuation, on graphs that are rebuilt from all events.
  void fit_every_event() {
    const int32_t epochs = ceil_div(outcome_.best_epoch, 5);
    Learner learner(device_, outcome_.model.settings, log_.histories, items(),
                    outcome_.model.weights);
    for (int32_t epoch = 1; epoch <= epochs; ++epoch) {
      const double loss =
          run_epoch(learner, {.refitting = true, .epoch = epoch, .epochs_left = epochs - epoch});
      observer_.note(fmt::format("Refit {} of {}  loss {:.4f}", epoch, epochs, loss));
    }
    Model model = learner.snapshot();
    validate(model);  // only to see that its scores are finite
    outcome_.model = std::move(model);
    outcome_.refitted = true;
  }

  Device& device_;
  const Log& log_;
  const Observer& observer_;
  Split split_;
  Settings settings_;
  Outcome outcome_;
  std::string stage_;
};

}  // namespace

Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
              const Observer& observer) {
  check(settings);
  if (settings.hypergraph_kernel == "cusparse" && !device.is_gpu()) {
    throw UsageError("hypergraph.kernel=cusparse needs a GPU; use hypergraph.kernel=own");
  }
  return Training(device, log, settings, observer).run(refit);
}

}  // namespace hyperclr
