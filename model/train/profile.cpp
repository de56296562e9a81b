#include "model/train/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "include/hyperclr/errors.h"
#include "model/data/log_shape.h"
#include "model/train/dry_device.h"
#include "model/train/fit.h"
#include "model/train/memory_estimate.h"
#include "model/train/step_timing.h"

namespace hyperclr {
namespace {

// The first step sizes the working memory, and the second is captured.
constexpr int32_t kWarmUp = 3;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

// The first epoch also uploads the log and the queries, so this is the second.
int64_t bytes_an_epoch(const Log& log, const Split& split, Settings settings) {
  settings.epochs = 2;
  settings.items_start = Settings::ItemStart::random;  // quicker, and no weight is looked at
  DryDevice device(/*as_gpu=*/true);
  std::vector<int64_t> copied;
  const Observer observer{
      .epoch_done = [&](const EpochReport&) { copied.push_back(device.bytes_copied()); }};
  Training run{.device = device,
               .log = log,
               .split = split,
               .observer = observer,
               .state = {.settings = settings},
               .validated = epoch_subset(log, split, settings)};
  Fit(run, split.training, {}).validated();
  return copied.at(1) - copied.at(0);
}

StepProfile profile_steps(Device& device, const Log& log, const Split& split, Settings settings,
                          int32_t steps, bool by_op, const Note& note) {
  if (!model_of(settings).needs.steps) {
    throw UsageError(
        fmt::format("the model {} has no training step to time; choose another", settings.model));
  }
  settings = choose_settings(settings, shape_of(log.histories, split), device.fastest_precision(),
                             device.filling_rows());
  check_memory(estimate_memory(device, log, split, settings, Extent::steps), settings, device,
               note);
  const Stopwatch watch;
  Graphs graphs = build_graphs(split.training, static_cast<int32_t>(log.item_ids.size()), settings,
                               device.host_threads());
  const double graph_seconds = watch.seconds();
  Learner learner(device, settings, split.training, std::move(graphs), {}, {split.record.protocol});
  FullBatches batches(learner);
  const auto repeat = [&](int32_t count, const std::function<void()>& step) {
    for (int32_t done = 0; done < count; ++done) {
      batches.advance();
      step();
    }
  };
  std::vector<double> times;
  const auto timed_step = [&] { times.push_back(seconds_of(device, [&] { learner.step(); })); };
  repeat(kWarmUp, timed_step);
  times.clear();
  device.profiled([&] { repeat(steps, timed_step); });
  StepProfile profile{steps, median(times), std::ranges::min(times),
                      learner.step_program().graph_shape()};
  profile.events_a_second =
      batches.events_a_step() * steps / std::accumulate(times.begin(), times.end(), 0.);
  profile.graph_seconds = graph_seconds;
  profile.peak_bytes = peak_memory_bytes();

  const Program& program = learner.step_program();
  std::map<std::string, std::vector<double>> times_of_op;
  repeat(by_op ? steps : 0, [&] {
    std::map<std::string, double> step;
    for (const Stage& stage : program.stages()) {
      step[stage.name] += seconds_of(device, [&] { program.run(stage); });
    }
    for (const auto& [name, seconds] : step) times_of_op[name].push_back(seconds);
  });
  if (by_op && device.is_gpu()) {
    batches.advance();
    profile.tensor_core_share = device.tensor_core_share([&] {
      for (const Stage& stage : program.stages()) program.run(stage);
    });
    profile.bytes_an_epoch = bytes_an_epoch(log, split, settings);
  }
  for (const auto& [name, samples] : times_of_op) profile.ops.push_back({name, median(samples)});
  std::ranges::sort(profile.ops, std::greater{}, &StepProfile::Op::seconds);
  return profile;
}

std::string describe(const StepProfile& profile) {
  std::string text =
      fmt::format("{:<36}{:9.3f} ms (median of {}; least {:.3f})\n", "training step",
                  1e3 * profile.median_seconds, profile.steps, 1e3 * profile.least_seconds);
  if (profile.graph.nodes > 0) {
    text += fmt::format("{:<36}{:9}\n", "nodes in its CUDA graph", profile.graph.nodes);
    text += fmt::format("{:<36}{:9}\n", "nodes on the longest path", profile.graph.longest_path);
  }
  if (profile.tensor_core_share) {
    text += fmt::format("{:<36}{:9.1f} %\n", "products on tensor cores",
                        100 * *profile.tensor_core_share);
  }
  if (profile.bytes_an_epoch) {
    text += fmt::format("{:<36}{:9.3f} MB\n", "copied in an epoch, with validation",
                        static_cast<double>(*profile.bytes_an_epoch) / 1e6);
  }
  text += fmt::format("{:<36}{:9.0f}\n", "events a second", profile.events_a_second);
  text += fmt::format("{:<36}{:9.3f} s\n", "reading the log", profile.read_seconds);
  text += fmt::format("{:<36}{:9.3f} s\n", "building the graphs", profile.graph_seconds);
  text += fmt::format("{:<36}{:9.3f} GB\n", "peak memory",
                      static_cast<double>(profile.peak_bytes) / 1e9);
  double total = 0;
  for (const auto& op : profile.ops) total += op.seconds;
  for (const auto& [name, seconds] : profile.ops) {
    text +=
        fmt::format("  {:<34}{:9.3f} ms {:5.1f}%\n", name, 1e3 * seconds, 100 * seconds / total);
  }
  return text;
}

}  // namespace hyperclr
