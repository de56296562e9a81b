#include "model/train/tuning.h"

#include <fmt/format.h>

#include "kernels/processes/processes.h"
#include "model/evaluate/evaluation.h"
#include "model/rank/blend_tuning.h"

namespace hyperclr {
namespace {

double validate(Training& run, const DeviceModel& model) {
  return quality(model, run.log.histories, run.validated.targets, run.poll());
}

BlendTables tabulate(Training& run, const Signals& signals, const Signals::Row& weights) {
  return run.on_host([&](int threads) { return signals.tabulate(weights, threads); });
}

// The blend is kept if it raises `score`, which is then that with the blend.
BlendWeights choose_blend(Training& run, Model& model, DeviceModel& scored, double& score) {
  Signals signals(run.split.training, *model.prior, model.settings.graph_window);
  const Signals::Row weights = run.device.processes().from_first(run.poll(), [&](const Poll& poll) {
    return tune_blend({run.device, scored.network}, signals, run.log.histories, run.split.valid,
                      poll);
  });
  const auto give_blend = [&](BlendTables tables) {
    model.blend = std::move(tables);
    scored.ranker = std::make_shared<DeviceRanker>(run.device, *model.prior, model.blend);
  };
  give_blend(tabulate(run, signals, weights));
  const double blended = validate(run, scored);
  if (blended <= score) {
    give_blend({});
    return std::nullopt;
  }
  run.observer.note(fmt::format("The blend takes valid NDCG@10 from {:.4f} to {:.4f}",
                                std::exchange(score, blended), blended));
  return weights;
}

// `score` is that with a weight of 0.
double choose_prior_weight(Training& run, DeviceModel tried, double score) {
  double best = 0;
  for (const double weight : {0.1, 0.2, 0.4, 0.8}) {
    tried.prior_weight = weight;
    if (const double ndcg = validate(run, tried); ndcg > score) {
      score = ndcg;
      best = weight;
    } else if (is_sampled(run.state.settings)) {
      break;
    }
  }
  run.observer.note(
      fmt::format("Best epoch: {}, with prior.weight={}", run.state.best_epoch, best));
  return best;
}

}  // namespace

std::shared_ptr<const Sparse> prior_of(Training& run, const Histories& events) {
  run.clock.begin("graphs");
  return std::make_shared<Sparse>(run.on_host(
      [&](int threads) { return build_prior(events, run.items(), run.state.settings, threads); }));
}

BlendWeights tune_ranker(Training& run, Model& model, DeviceModel& scored) {
  run.clock.begin("tuning");
  Settings& settings = run.state.settings;
  scored.prior_weight = 0;  // as in the epochs, so that a given weight changes no choice
  double score = run.state.epochs[run.state.best_epoch - 1].valid_ndcg;
  const BlendWeights blend =
      settings.blend ? choose_blend(run, model, scored, score) : std::nullopt;
  if (!settings.prior_weight.chosen)
    settings.prior_weight = choose_prior_weight(run, scored, score);
  model.settings.prior_weight = settings.prior_weight;
  scored.prior_weight = settings.prior_weight;
  return blend;
}

void add_ranker(Training& run, Model& model, const Histories& events, const BlendWeights& blend) {
  model.prior = prior_of(run, events);
  if (blend)
    model.blend = tabulate(run, {events, *model.prior, model.settings.graph_window}, *blend);
}

}  // namespace hyperclr
