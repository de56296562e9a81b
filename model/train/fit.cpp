#include "model/train/fit.h"

#include <fmt/format.h>

#include <cmath>

#include "model/evaluate/evaluation.h"

namespace hyperclr {
namespace {

Graphs graphs_of(Training& run, const Histories& events) {
  run.clock.begin("graphs");
  return run.on_host([&](int threads) {
    return build_all_but_prior(events, run.items(), run.state.settings, threads);
  });
}

}  // namespace

Fit::Fit(Training& run, const Histories& events)
    : run_(run),
      state_(run.state),
      learner_(run.device, state_.settings, events, graphs_of(run, events), state_.weights) {}

Model Fit::validated() {
  if (state_.fitted) return best_model();
  learner_.restore(std::exchange(state_.optimizer, {}));
  while (state_.pass.epoch <= last_epoch()) {
    const int32_t epoch = state_.pass.epoch;
    const double loss = finish_epoch(last_epoch() - epoch);
    const Stopwatch watch;
    const double ndcg = validate();
    state_.epochs.push_back({.epoch = epoch,
                             .loss = loss,
                             .valid_ndcg = ndcg,
                             .train_seconds = state_.pass.seconds,
                             .valid_seconds = watch.seconds()});
    state_.pass = {.epoch = epoch + 1};
    if (state_.best_epoch == 0 || ndcg > state_.epochs[state_.best_epoch - 1].valid_ndcg) {
      state_.best_epoch = epoch;
      state_.weights = learner_.weights();
    }
    run_.observer.epoch_done(state_.epochs.back());
  }
  state_.fitted = true;
  state_.pass = {};
  return best_model();
}

// Only the best weights are kept, here and in a checkpoint. Their tables follow from them.
Model Fit::best_model() {
  learner_.adopt(state_.weights);
  return learner_.snapshot();
}

Model Fit::continued(int32_t epochs) {
  learner_.restore(std::exchange(state_.optimizer, {}));
  while (state_.pass.epoch <= epochs) {
    const int32_t epoch = state_.pass.epoch;
    const double loss = finish_epoch(epochs - epoch);
    state_.pass = {.epoch = epoch + 1};
    run_.observer.note(fmt::format("Refit {} of {}  loss {:.4f}", epoch, epochs, loss));
  }
  validate();  // throws if a score is not finite
  return learner_.snapshot();
}

// Takes the steps that are left of the epoch, and returns the mean loss of them all.
double Fit::finish_epoch(int32_t epochs_left) {
  // Reading the loss makes a GPU wait, so it is read now and then.
  const int32_t interval = run_.device.is_gpu() ? 64 : 1;
  TrainingState::Pass& pass = state_.pass;
  run_.clock.begin(state_.fitted ? "refit" : "steps");
  Stopwatch watch;
  Progress progress{.refitting = state_.fitted,
                    .epoch = pass.epoch,
                    .epochs_left = epochs_left,
                    .steps = learner_.start_epoch(pass.epoch, pass.steps),
                    .resumed_steps = pass.steps};
  while (pass.steps < progress.steps) {
    learner_.step();
    progress.step = ++pass.steps;
    if (pass.steps % interval != 0 && pass.steps != progress.steps) continue;
    pass.loss += learner_.take_loss();
    if (!std::isfinite(pass.loss)) throw NotFinite("the loss is not finite");
    pass.seconds += watch.seconds();
    run_.observer.progress(progress);
    run_.offer_checkpoint(&learner_);
    watch = {};
  }
  return pass.loss / std::max(progress.steps, 1);
}

double Fit::validate() {
  run_.clock.begin("validation");
  return quality(learner_.on_device(), run_.log.histories, run_.validated.targets,
                 run_.poll(&learner_));
}

int32_t Fit::last_epoch() const {
  const Settings& settings = state_.settings;
  if (!model_of(settings).needs.steps) return 1;
  return std::min(settings.epochs, std::max(state_.best_epoch, 1) + settings.patience);
}

}  // namespace hyperclr
