#include "model/train/device_choice.h"

#include <fmt/format.h>

#include "model/base/phrase.h"
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/train/learner.h"
#include "model/train/ranker_fit.h"

namespace hyperclr {
namespace {

std::vector<float> with_noise(std::vector<float> weights) {
  const Initializer noise = normal(0.05F);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] += noise(Random(i, Draw::weights), 0, 0);
  return weights;
}

void expect_same(const Program& trusted, const Program& tested) {
  if (const auto op = first_difference(trusted, tested)) {
    throw std::runtime_error(
        phrase("the GPU ({}) and the CPU disagree in the op \"{}\"; use `device=cpu`, and "
               "please report this",
               tested.device().description(), *op));
  }
}

// Every third event joins the moment before it, and the types take turns.
Log trial_log() {
  Log log = synthesize({.users = 16, .items = 90, .events = 260});
  Histories& events = log.histories;
  for (int32_t user = 0; user < events.users(); ++user) {
    for (int64_t event = events.offsets[user]; event < events.offsets[user + 1]; ++event) {
      if ((event - events.offsets[user]) % 3 == 2) events.times[event] = events.times[event - 1];
      events.types.push_back(static_cast<uint8_t>(event % 2));
    }
  }
  return log;
}

void compare_scorers(Device& trusted, Device& tested, const Model& model, const Histories& log,
                     std::span<const Query> queries) {
  WantedItems wanted;
  for (const Query& query : queries) {
    wanted.items.insert(wanted.items.end(), {log.items[query.target()], 0, model.items - 1});
    wanted.end_row(1);
  }
  ItemSet allowed(model.items, true);
  allowed.erase(1);
  const Scorer::Task task{model.settings.filter_seen, 10, std::ssize(wanted.items)};
  Scorer expected(trusted, {trusted, model}, room_for(log, queries.size()), task);
  Scorer actual(tested, {tested, model}, room_for(log, queries.size()), task);
  for (Scorer* scorer : {&expected, &actual}) {
    scorer->load(log, queries);
    scorer->allow(&allowed);
    scorer->want(wanted);
  }
  expect_same(expected.program(), actual.program());
}

void compare_rankers(Device& trusted, Device& tested, Model model, const Log& log,
                     const Split& split) {
  model.counts = std::make_shared<Counts>(
      count_events(split.training, model.items, model.protocol, model.settings));
  const std::array sets{collect_examples({trusted, model}, log, split.valid, Purpose::next, {})};
  std::vector<ExampleRef> lists = lists_of(sets);
  lists.resize(std::min<size_t>(lists.size(), RankerLearner::kListsAStep));
  Ranker ranker = scaled_for(lists);
  ranker.weights = with_noise(RankerNetwork().parameters().initial_values(0));
  RankerLearner expected(trusted, ranker, 0, 0, 0, model.settings.precision);
  RankerLearner actual(tested, ranker, 0, 0, 0, model.settings.precision);
  expected.load(lists);
  actual.load(lists);
  expect_same(expected.step_program(), actual.step_program());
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
  return with_noise(make_network(settings, size)->parameters().initial_values(0));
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
  const Log log = trial_log();
  const auto items = static_cast<int32_t>(log.item_ids.size());
  const Split split = split_last(log.histories);
  Settings small = settings;
  small.max_len = 40;
  small.batch_tokens = 128;
  small.lr = Settings{}.lr;
  // With one neighbour an item, attention's true gradient is zero, and only rounding would be left.
  small.graph_max_neighbours = {};
  if (is_sampled(small)) small.negatives = 32;
  small = choose_settings(small, shape_of(log.histories, split));

  const std::vector<float> weights = noisy_weights(small, {items, log.histories.users()});
  const Graphs graphs = build_graphs(split.training, items, small);
  const Lessons lessons{{.by_moments = true}};
  Learner expected(trusted, small, split.training, graphs, weights, lessons);
  Learner actual(tested, small, split.training, graphs, weights, lessons);
  expected.start_epoch();
  actual.start_epoch();
  const auto &expected_period = expected.stale_tables(), &actual_period = actual.stale_tables();
  const bool sampled = expected_period && actual_period;
  if (sampled) expect_same(expected_period->opening(), actual_period->opening());
  expect_same(expected.step_program(), actual.step_program());
  if (sampled) expect_same(expected_period->closing(), actual_period->closing());
  expect_same(expected.table_program(), actual.table_program());

  const Model model = expected.snapshot();
  compare_scorers(trusted, tested, model, log.histories, split.valid);
  if (small.blend) compare_rankers(trusted, tested, model, log, split);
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
