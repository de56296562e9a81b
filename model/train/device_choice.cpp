#include "model/train/device_choice.h"

#include <fmt/format.h>

#include "model/base/phrase.h"
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/rank/scorer.h"
#include "model/rank/signals.h"
#include "model/train/learner.h"

namespace hyperclr {
namespace {

void expect_same(const Program& trusted, const Program& tested) {
  if (const auto op = first_difference(trusted, tested)) {
    throw std::runtime_error(
        phrase("the GPU ({}) and the CPU disagree in the op \"{}\"; use `device=cpu`, and "
               "please report this",
               tested.device().description(), *op));
  }
}

// Every process runs Adam, so replicas would drift apart on devices that round differently.
std::unique_ptr<Device> open_own_gpu(Processes& processes) {
  std::unique_ptr<Device> gpu;
  processes.all_or_none([&] { gpu = open_cuda(processes.place().local_number); });
  const std::vector<std::string> serials = processes.gather_texts(gpu->serial_number());
  const std::vector<std::string> models = processes.gather_texts(gpu->description());
  for (int process = 1; process < processes.size(); ++process) {
    const auto first = std::ranges::find(serials, serials[process]) - serials.begin();
    if (first != process) {
      throw std::runtime_error(fmt::format(
          "ranks {} and {} have one GPU between them, and each needs its own", first, process));
    }
    if (models[process] != models[0]) {
      throw std::runtime_error(fmt::format("the ranks' GPUs must be alike, but are {} and {}",
                                           models[0], models[process]));
    }
  }
  return gpu;
}

std::string common_instruction_set(Processes& processes) {
  const std::vector<std::string> own = cpu_instruction_sets();
  const auto lists = processes.gather_texts(fmt::format(" {} ", fmt::join(own, " ")));
  for (const std::string& set : own) {
    const auto has_it = [&](const std::string& list) {
      return list.find(' ' + set + ' ') != list.npos;
    };
    if (std::ranges::all_of(lists, has_it)) return set;
  }
  throw std::runtime_error(
      "the ranks' processors share no instruction set; use one kind of machine");
}

}  // namespace

std::vector<float> noisy_weights(const Settings& settings, NetworkSize size) {
  std::vector<float> weights = make_network(settings, size)->parameters().initial_values(0);
  const Initializer noise = normal(0.05F);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] += noise(Random(i, Draw::weights), 0, 0);
  return weights;
}

std::unique_ptr<Device> open_device(DeviceKind kind, int threads, const Note& note,
                                    Processes& processes) {
  std::unique_ptr<Device> device;
  std::string reason;
  // A process that has been told to use its CPU settles the matter for all.
  if (!processes.any(kind == DeviceKind::cpu)) {
    try {
      device = open_own_gpu(processes);
    } catch (const ProcessFailed&) {
      throw;
    } catch (const std::runtime_error& error) {
      if (kind == DeviceKind::cuda) {
        throw std::runtime_error(phrase("{}; use `device=cpu`", error.what()));
      }
      reason = fmt::format(", because {}", error.what());
    }
  }
  if (!device) device = open_cpu(threads, common_instruction_set(processes));
  if (processes.size() > 1) device->join(processes);
  if (!processes.leads()) return device;
  note(fmt::format("Device: {} ({}){}", device->is_gpu() ? "cuda" : "cpu", hardware_of(*device),
                   reason));
  return device;
}

std::string hardware_of(const Device& device) {
  const int processes = device.processes().size();
  if (processes == 1) return device.description();
  return fmt::format("{}, on each of {} ranks", device.description(), processes);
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
  small.graph_max_neighbours = {};
  small.prior_weight = 0.2;
  if (is_sampled(small)) small.negatives = 32;
  small = choose_settings(small, shape_of(log.histories, split));

  const std::vector<float> weights = noisy_weights(small, {items, log.histories.users()});
  Learner expected(trusted, small, split.training, items, weights);
  Learner actual(tested, small, split.training, items, weights);
  expected.start_epoch();
  actual.start_epoch();
  const auto &expected_period = expected.stale_tables(), &actual_period = actual.stale_tables();
  const bool sampled = expected_period && actual_period;
  if (sampled) expect_same(expected_period->opening(), actual_period->opening());
  expect_same(expected.step_program(), actual.step_program());
  if (sampled) expect_same(expected_period->closing(), actual_period->closing());
  expect_same(expected.table_program(), actual.table_program());

  Model model = expected.snapshot();
  if (small.blend) model.blend = example_blend(split.training, model);
  const auto scorer = [&](Device& device) {
    return Scorer({device, model}, log.histories, split.valid, Scorer::Task{.ranks = true});
  };
  expect_same(scorer(trusted).program(), scorer(tested).program());
}

std::unique_ptr<Device> open_trusted_cpu(int threads) {
  auto cpu = open_cpu(threads);
  return cpu->has_bf16() ? open_cpu(threads, cpu_instruction_sets().at(1)) : std::move(cpu);
}

void check_against_cpu(Device& device, const Settings& settings) {
  if (!device.is_gpu()) return;
  const auto cpu = open_trusted_cpu(1);
  cpu->join(device.processes());  // so NCCL's sums are compared with MPI's
  compare_devices(*cpu, device, settings);
}

}  // namespace hyperclr
