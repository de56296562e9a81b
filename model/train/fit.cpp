#include "model/train/fit.h"

#include <fmt/format.h>

#include <cmath>

#include "model/train/graph_start.h"

namespace hyperclr {
namespace {

std::vector<float> first_weights(const Settings& settings, NetworkSize size, const Graphs& graphs,
                                 int threads) {
  const auto network = make_network(settings, size);
  std::vector<float> weights = network->parameters().initial_values(settings.seed);
  const std::optional<ItemLayers> layers = network->item_layers();
  if (layers && settings.items_start == Settings::ItemStart::graph) {
    const Parameter& table = layers->encoder.table();
    add_graph_start(graphs.ifdg, std::span(weights).subspan(table.offset, table.size()), threads);
  }
  return weights;
}

Learner learner_for(Training& run, const Histories& events, std::span<const float> weights,
                    const Lessons& lessons) {
  run.clock.begin("graphs");
  const Settings& settings = run.state.settings;
  Graphs graphs = run.on_host(
      [&](int threads) { return build_graphs(events, run.items(), settings, threads); });
  std::vector<float> first;
  if (weights.empty() && run.state.optimizer.steps == 0) {
    weights = first = run.on_host([&](int threads) {
      return first_weights(settings, {run.items(), events.users()}, graphs, threads);
    });
  }
  return {run.device, settings, events, std::move(graphs), weights, lessons};
}

// With a ranker to pick out what is wanted, the network learns from every type but returns. A shop
// may have fifty views to a purchase.
Protocol protocol_of_network(const Training& run) {
  Protocol protocol = run.split.record.protocol;
  if (run.state.settings.blend) protocol.target_types = Protocol{}.target_types;
  return protocol;
}

}  // namespace

Fit::Fit(Training& run, const Histories& events, std::span<const float> weights,
         std::vector<int32_t> learned)
    : run_(run),
      state_(run.state),
      learner_(learner_for(run, events, weights, {protocol_of_network(run), std::move(learned)})) {}

Model Fit::validated() {
  if (state_.fitted) return model_with(state_.weights);
  learner_.restore(std::exchange(state_.optimizer, {}));
  try {
    while (state_.pass.epoch <= last_epoch()) train_and_validate();
  } catch (const NotFinite&) {
    learner_.fetch_kept(state_.weights);
    throw;
  }
  validator_.reset();
  state_.fitted = true;
  state_.pass = {};
  return model_with(state_.weights);
}

void Fit::train_and_validate() {
  const int32_t epoch = state_.pass.epoch;
  const double loss = state_.knows_training ? 0 : finish_epoch(last_epoch() - epoch);
  const Stopwatch watch;
  const double ndcg = validate(run_.validated.targets);
  state_.epochs.push_back({.epoch = epoch,
                           .loss = loss,
                           .valid_ndcg = ndcg,
                           .train_seconds = state_.pass.seconds,
                           .valid_seconds = watch.seconds()});
  state_.pass = {.epoch = epoch + 1};
  // So small a fall is noise, and a later epoch knows more.
  if (is_near_best(state_.epochs.back())) {
    state_.best_epoch = epoch;
    learner_.keep(state_.weights);
  }
  run_.observer.epoch_done(state_.epochs.back());
}

// Only the best weights are kept, here and in a checkpoint. Their tables follow from them.
Model Fit::model_with(std::vector<float>& weights) {
  learner_.adopt(weights);
  return learner_.last_snapshot();
}

Model Fit::continued(int32_t passes, std::string_view stage) {
  learner_.restore(std::exchange(state_.optimizer, {}));
  while (state_.pass.epoch <= passes) {
    const int32_t epoch = state_.pass.epoch;
    const double loss = finish_epoch(passes - epoch);
    state_.pass = {.epoch = epoch + 1};
    run_.observer.note(fmt::format("{} {} of {}  loss {:.4f}", stage, epoch, passes, loss));
  }
  const std::span targets(run_.validated.targets);
  validate(targets.first(std::min<size_t>(targets.size(), 256)));  // throws unless they are finite
  validator_.reset();
  return learner_.last_snapshot();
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

// A fit always validates on the same targets.
double Fit::validate(std::span<const Query> targets) {
  run_.clock.begin("validation");
  if (validator_) {
    learner_.renew(validator_->model());
  } else {
    validator_.emplace(learner_.on_device(), run_.log.histories, targets);
  }
  const double ndcg = validator_->quality(run_.poll(&learner_));
  if (learner_.takes_turns()) validator_.reset();  // the steps need its memory
  return ndcg;
}

// Whether an epoch is within `patience` times `min_gain` of the highest score so far.
bool Fit::is_near_best(const EpochReport& epoch) const {
  const double margin = 1 + state_.settings.min_gain * state_.settings.patience;
  return margin * epoch.valid_ndcg >=
         std::ranges::max(state_.epochs, {}, &EpochReport::valid_ndcg).valid_ndcg;
}

// Where training ends if validation gains nothing more.
int32_t Fit::last_epoch() const {
  const Settings& settings = state_.settings;
  if (!model_of(settings).needs.steps || state_.knows_training) return 1;
  const auto first = std::ranges::find_if(
      state_.epochs, [&](const EpochReport& epoch) { return is_near_best(epoch); });
  return std::min(settings.epochs,
                  (first == state_.epochs.end() ? 1 : first->epoch) + settings.patience);
}

}  // namespace hyperclr
