#include "model/device_choice.h"

#include <fmt/format.h>

#include "model/auto_settings.h"
#include "model/blend/signals.h"
#include "model/data/log/synth.h"
#include "model/learner.h"
#include "model/scorer.h"

namespace hyperclr {
namespace {

void expect_same(const Program& trusted, const Program& tested) {
  if (const auto op = first_difference(trusted, tested)) {
    throw std::runtime_error(
        fmt::format("the GPU ({}) and the CPU disagree in the op \"{}\"; use --device cpu, and "
                    "please report this",
                    tested.device().description(), *op));
  }
}

}  // namespace

std::vector<float> noisy_weights(const Settings& settings, NetworkSize size) {
  std::vector<float> weights = make_network(settings, size)->parameters().initial_values(0);
  const Initializer noise = normal(0.05F);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] += noise(Random(i, Draw::weights), 0, 0);
  return weights;
}

std::unique_ptr<Device> open_device(DeviceKind kind, int threads, const Note& note) {
  std::string reason;
  if (kind != DeviceKind::cpu) {
    try {
      auto gpu = open_cuda();
      note(fmt::format("Device: cuda ({})", gpu->description()));
      return gpu;
    } catch (const std::runtime_error& error) {
      if (kind == DeviceKind::cuda) {
        throw std::runtime_error(fmt::format("{}; use --device cpu", error.what()));
      }
      reason = fmt::format(", because {}", error.what());
    }
  }
  auto cpu = open_cpu(threads);
  note(fmt::format("Device: cpu ({}){}", cpu->description(), reason));
  return cpu;
}

void compare_devices(Device& trusted, Device& tested, const Settings& settings) {
  const Log log = synthesize({.users = 16, .items = 90, .events = 260});
  const auto items = static_cast<int32_t>(log.item_ids.size());
  const Split split = split_last(log.histories);
  Settings small = settings;
  small.max_len = 40;
  small.batch_tokens = 128;
  small.lr = Settings{}.lr;
  // With one neighbour an item, attention's true gradient is zero, and only rounding would be left.
  small.graph_max_neighbours = Settings{}.graph_max_neighbours;
  small.prior_weight = 0.2;
  if (is_sampled(small)) small.negatives = 32;
  small = choose_settings(small, log.histories, split);

  const std::vector<float> weights = noisy_weights(small, {items, log.histories.users()});
  Learner expected(trusted, small, split.training, items, weights);
  Learner actual(tested, small, split.training, items, weights);
  expected.start_epoch();
  actual.start_epoch();
  const auto &expected_period = expected.sampling(), &actual_period = actual.sampling();
  const bool sampled = expected_period && actual_period;
  if (sampled) expect_same(expected_period->opening(), actual_period->opening());
  expect_same(expected.step_program(), actual.step_program());
  if (sampled) expect_same(expected_period->closing(), actual_period->closing());
  expect_same(expected.table_program(), actual.table_program());

  Model model = expected.snapshot();
  if (small.blend) model.blend = example_blend(split.training, model);
  const auto scorer = [&](Device& device) {
    return Scorer(device, model, log.histories, split.valid, Scorer::Targets::held_out);
  };
  expect_same(scorer(trusted).program(), scorer(tested).program());
}

void check_against_cpu(Device& device, const Settings& settings) {
  if (device.is_gpu()) compare_devices(*open_cpu(1), device, settings);
}

}  // namespace hyperclr
