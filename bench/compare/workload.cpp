#include "bench/compare/workload.h"

#include <algorithm>

#include "bench/compare/batches.h"
#include "model/rank/scorer.h"
#include "model/rank/signals.h"
#include "model/train/device_choice.h"
#include "model/train/learner.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

constexpr int32_t kTrainingBatches = 16;

void write_settings(ArrayFile file, const Workload& workload) {
  const Settings& settings = workload.settings;
  if (settings.gat_layers != 2 || settings.gat_depth != 2 || settings.hypergraph_layers != 2 ||
      !settings.gate) {
    throw std::runtime_error("the peers have the gate and two layers on each graph");
  }
  file.add_number("items", workload.items);
  file.add_number("lr", settings.lr);
  file.add_number("ema", settings.ema);
  file.add_number("layers", settings.layers);
  file.add_number("dropout", settings.dropout);
  file.add_number("attention_dropout", settings.attention_dropout);
  file.add_number("graph.window", settings.graph_window);
  file.add_number("graph.max_neighbours", settings.graph_max_neighbours);
  file.add_number("gat.fanout", settings.gat_fanout);
  file.add_number("contrast.weight", settings.contrast_weight);
  file.add_number("contrast.temperature", settings.contrast_temperature);
  file.add_number("loss.scale", settings.loss_scale);
  file.add_number("prior.weight", settings.prior_weight);
}

void add_parameters(ArrayFile& file, const Workload& workload, std::span<const float> values) {
  const auto network = make_network(workload.settings, {workload.items});
  for (const auto& [name, parameter, initializer, axis] : network->parameters().entries()) {
    file.add(name, values.subspan(parameter.offset, parameter.size()), parameter.width);
  }
}

void add_sparse(ArrayFile& file, const std::string& name, const Sparse& matrix) {
  // Torch wants offsets as wide as columns.
  file.add(name + ".offsets", std::vector<int32_t>(matrix.offsets.begin(), matrix.offsets.end()));
  file.add(name + ".columns", matrix.columns);
  if (!matrix.values.empty()) file.add(name + ".values", matrix.values);
}

void add_training_graphs(ArrayFile& file, const Graphs& graphs) {
  add_sparse(file, "items_of_user", graphs.items_of_user);
  add_sparse(file, "users_of_item", graphs.users_of_item);
  add_sparse(file, "ifdg", graphs.ifdg);
}

Step step_number(const Settings& settings, int32_t number) {
  return {.seed = static_cast<uint64_t>(settings.seed), .number = number};
}

BatchLimits training_limits(const Settings& settings) {
  return {settings.batch_tokens, settings.batch_tokens};
}

std::vector<Window> first_epoch(const Workload& workload) {
  std::vector<Window> windows = training_windows(workload.training, workload.settings.max_len);
  shuffle(windows, Random(workload.settings.seed, Draw::shuffle).with(0));
  return windows;
}

// Gives `write` a file and the windows for each of the first `most` batches.
template <class Write>
void write_batches(const fs::path& stem, std::span<const Window> windows, BatchLimits limits,
                   int32_t most, Write write) {
  const Packed packed = pack(windows, limits);
  for (int32_t b = 0; b < std::min(most, packed.batch_count()); ++b) {
    write(ArrayFile(stem.string() + std::to_string(b)),
          windows.subspan(packed.batches[b], packed.batches[b + 1] - packed.batches[b]), b);
  }
}

// Sorted by length, a batch's windows fill its lines.
void sort_by_length(Workload& workload) {
  std::ranges::sort(workload.queries, {}, [&](const Query& query) {
    return std::pair(query.end - workload.log.offsets[query.user], query.user);
  });
}

// A CPU wants a batch's scores near its caches, and a GPU few launches.
BatchLimits ranking_limits(const Workload& workload, bool for_gpu) {
  return for_gpu ? BatchLimits{1 << 16, (1 << 28) / workload.items} : BatchLimits{4096, 192};
}

Model write_inputs(const Workload& workload, const Graphs& graphs,
                   const std::vector<float>& weights, const fs::path& folder, bool for_gpu) {
  const Settings& settings = workload.settings;
  Model model =
      Learner(*open_cpu(), settings, workload.training, workload.items, weights).snapshot();
  model.blend = example_blend(workload.training, model);
  write_settings(ArrayFile(folder / "settings"), workload);
  ArrayFile weight_file(folder / "weights");
  add_parameters(weight_file, workload, model.weights);
  ArrayFile graph_file(folder / "graphs");
  add_training_graphs(graph_file, graphs);
  ArrayFile log_file(folder / "log");
  log_file.add("offsets", workload.training.offsets);
  log_file.add("items", workload.training.items);
  ArrayFile table_file(folder / "tables");
  for (const auto& [name, table] : model.tables) table_file.add(name, table.values, table.width);
  add_sparse(table_file, "prior", graphs.prior);
  table_file.add("blend.by_item", model.blend.by_item, workload.items);
  table_file.add("blend.newest", model.blend.newest);
  table_file.add("blend.older", model.blend.older);
  table_file.add("blend.together", model.blend.together);
  table_file.add("blend.repeats", model.blend.repeats);

  write_batches(folder / "training", first_epoch(workload), training_limits(settings),
                kTrainingBatches, [&](ArrayFile file, auto windows, int32_t number) {
                  write_training_batch(std::move(file), workload, windows,
                                       step_number(settings, number));
                });
  write_batches(folder / "ranking", query_windows(workload.log, workload.queries, settings.max_len),
                ranking_limits(workload, for_gpu), INT32_MAX,
                [&](ArrayFile file, auto windows, int32_t) {
                  write_ranking_batch(std::move(file), workload, windows);
                });
  return model;
}

// The edges that each node would draw in the first step; -1 where it has none.
void write_draws(ArrayFile file, const Workload& workload, const Sparse& ifdg) {
  const Step step = step_number(workload.settings, 0);
  const NeighbourDraw draw{
      {workload.items, ifdg.offsets.data()}, &step, workload.settings.gat_fanout};
  std::vector<int32_t> edges;
  for (int32_t node = 0; node < kViews * workload.items; ++node) {
    for (int32_t slot = 0; slot < draw.fanout; ++slot) {
      edges.push_back(static_cast<int32_t>(draw.edge(draw.stream(node), node / kViews, slot)));
    }
  }
  file.add("edges", edges, draw.fanout);
}

// The first step's loss and gradients.
void add_first_step(ArrayFile& file, Device& device, const Workload& workload, const Graphs& graphs,
                    const std::vector<float>& weights) {
  const Settings& settings = workload.settings;
  const std::vector<Window> windows = first_epoch(workload);
  const DeviceGraphs device_graphs(device, graphs);
  DeviceLog log(device, workload.training, windows.size(), training_limits(settings));
  Optimizer optimizer(device, weights, step_number(settings, 0));
  Arena activations(device.memory());
  Program program(device);
  Tape tape(program, activations, optimizer.state());
  const TrainingDraws draws{settings.loss_targets, static_cast<float>(settings.loss_decay),
                            static_cast<float>(settings.time_dropout)};
  make_network(settings, {workload.items})
      ->loss(load_batch(tape, log.source(), draws), device_graphs);
  tape.backward();
  log.start_pass(windows);
  program.run();
  file.add("loss", std::vector{optimizer.take_loss()});
  add_parameters(file, workload, download(device, optimizer.state().gradients, weights.size()));
}

}  // namespace

void export_inputs(Workload workload, const fs::path& folder, bool for_gpu) {
  sort_by_length(workload);
  write_inputs(workload, build_graphs(workload.training, workload.items, workload.settings), {},
               folder, for_gpu);
}

void export_reference(Workload workload, const fs::path& folder) {
  Settings& settings = workload.settings;
  settings.precision = Precision::fp32;
  settings.dropout = 0.;
  settings.attention_dropout = 0;
  sort_by_length(workload);
  const Graphs graphs = build_graphs(workload.training, workload.items, settings);
  const Model model =
      write_inputs(workload, graphs, noisy_weights(settings, {workload.items}), folder, false);
  write_draws(ArrayFile(folder / "draws"), workload, graphs.ifdg);

  const auto device = open_cpu();
  ArrayFile gradients(folder / "expected.gradients");
  add_first_step(gradients, *device, workload, graphs, model.weights);
  ArrayFile graph_file(folder / "expected.graphs");
  add_training_graphs(graph_file, graphs);
  add_sparse(graph_file, "prior", graphs.prior);
  std::vector<int32_t> ranks;
  Scorer scorer({*device, model}, workload.log, workload.queries, Scorer::Targets::held_out);
  for (const Rank rank : scorer.rank_targets()) ranks.push_back(rank.full);
  ArrayFile(folder / "expected.rank").add("ranks", ranks);
}

}  // namespace hyperclr
