#include "bench/compare/workload.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

#include "bench/compare/batches.h"
#include "model/evaluate/evaluation.h"
#include "model/rank/signals.h"
#include "model/train/device_choice.h"
#include "model/train/learner.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

constexpr int32_t kTrainingBatches = 16;

void write_settings(ArrayFile file, const Workload& workload, int32_t period) {
  const Settings& settings = workload.settings;
  if (!is_sampled(settings) || settings.gat_layers != 2 || settings.hypergraph_layers != 2 ||
      !settings.gate) {
    throw std::runtime_error("the peers have sampled steps, the gate and two layers on each graph");
  }
  file.add_number("items", workload.items);
  file.add_number("period", period);
  const nlohmann::ordered_json values = settings_json(settings);
  for (const auto& [key, value] : values.items()) {
    if (value.is_number()) file.add_number(key, value);
  }
}

void add_parameters(ArrayFile& file, const Workload& workload, std::span<const float> values,
                    const std::string& prefix = "") {
  const auto network = make_network(workload.settings, {workload.items});
  for (const auto& [name, parameter, initializer, axis] : network->parameters().entries()) {
    file.add(prefix + name, values.subspan(parameter.offset, parameter.size()), parameter.width);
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

// Windows, packed into batches.
struct Pass {
  Pass(std::vector<Window> all, BatchLimits limits)
      : windows(std::move(all)), packed(pack(windows, limits)) {}

  std::span<const Window> batches(int32_t first, int32_t count = 1) const {
    return {windows.begin() + packed.batches[first],
            windows.begin() + packed.batches[first + count]};
  }

  std::vector<Window> windows;
  Packed packed;
};

Pass first_epoch(const Workload& workload) {
  const Settings& settings = workload.settings;
  std::vector<Window> windows = training_windows(workload.training, settings.max_len);
  shuffle(windows, Random(settings.seed, Draw::shuffle).with(0), settings.sampled_refreshes);
  return {std::move(windows), {settings.batch_tokens, settings.batch_tokens}};
}

// The engine's draws, as the numbers in [0, 1) from which a peer would make the same choices.
class FixedDraws {
 public:
  explicit FixedDraws(const Step& step) : step_(step) {}

  std::vector<float> negatives(const ItemStrata& strata) const {
    std::vector<float> numbers;
    for (int32_t n = 0; n + 1 < std::ssize(strata.starts); ++n) {
      const int32_t size = strata.starts[n + 1] - strata.starts[n];
      numbers.push_back(uniform(step_.draws(Draw::shared_negatives), size, n));
    }
    return numbers;
  }

  // By item, view and slot.
  std::vector<float> neighbours(const Sparse& ifdg, std::span<const int32_t> items, int32_t views,
                                int32_t fanout) const {
    const NeighbourDraw draw{{.offsets = ifdg.offsets.data()}, &step_, fanout};
    std::vector<float> numbers;
    for (const int32_t item : items) {
      for (int32_t edge = 0; edge < views * fanout; ++edge) {
        numbers.push_back(uniform(draw.stream(kViews * item + edge / fanout),
                                  std::max(draw.graph.degree(item), 1), edge % fanout));
      }
    }
    return numbers;
  }

 private:
  static float uniform(Random draws, int32_t choices, int32_t number) {
    return (static_cast<float>(draws.below(choices, number)) + 0.5F) / static_cast<float>(choices);
  }

  Step step_;
};

std::vector<int32_t> strata_of_items(const ItemStrata& strata) {
  std::vector<int32_t> numbers(strata.items.size());
  for (int32_t n = 0; n + 1 < std::ssize(strata.starts); ++n) {
    for (int32_t i = strata.starts[n]; i < strata.starts[n + 1]; ++i) numbers[strata.items[i]] = n;
  }
  return numbers;
}

enum class Draws { free, fixed };

void write_training(const Workload& workload, const Graphs& graphs, const fs::path& folder,
                    Draws draws) {
  const Settings& settings = workload.settings;
  const Pass epoch = first_epoch(workload);
  const int32_t period = period_of(settings, epoch.packed.batch_count());
  write_settings(ArrayFile(folder / "settings"), workload, period);
  const auto step = [&](int32_t number) {
    return Step{.seed = static_cast<uint64_t>(settings.seed), .number = number};
  };

  ArrayFile graph_file(folder / "graphs");
  add_training_graphs(graph_file, graphs);
  const ItemStrata strata = stratify(workload.training, workload.items, settings.negatives);
  graph_file.add("strata.starts", strata.starts);
  graph_file.add("strata.items", strata.items);
  std::vector<int32_t> users;
  for (const Window& window : epoch.batches(0, period))
    users.push_back(static_cast<int32_t>(window.user));
  graph_file.add("hidden_users", users);
  if (draws == Draws::fixed) {
    std::vector<int32_t> items(workload.items);
    std::iota(items.begin(), items.end(), 0);
    graph_file.add("neighbour_draws",
                   FixedDraws(step(0)).neighbours(graphs.ifdg, items, 1, settings.gat_fanout),
                   settings.gat_fanout);
  }

  const std::vector<int32_t> item_strata = strata_of_items(strata);
  for (int32_t b = 0; b < std::min(kTrainingBatches, epoch.packed.batch_count()); ++b) {
    ArrayFile file(folder / ("training" + std::to_string(b)));
    write_training_batch(file, workload, epoch.batches(b), step(b), item_strata);
    if (draws == Draws::free) continue;
    std::vector<int32_t> inputs;
    for (const Window& window : epoch.batches(b)) {
      const auto begin = workload.training.items.begin() + window.begin;
      inputs.insert(inputs.end(), begin, begin + window.length());
    }
    const FixedDraws fixed(step(b));
    file.add("negative_draws", fixed.negatives(strata));
    file.add("neighbour_draws",
             fixed.neighbours(graphs.ifdg, inputs, kViews, settings.sampled_fanout),
             kViews * settings.sampled_fanout);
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

Model write_model(const Workload& workload, const Graphs& graphs, const std::vector<float>& weights,
                  const fs::path& folder, bool for_gpu) {
  const Settings& settings = workload.settings;
  Model model = Learner(*open_cpu(), settings, workload.training, graphs, weights).snapshot();
  ArrayFile weight_file(folder / "weights");
  add_parameters(weight_file, workload, model.weights);
  ArrayFile log_file(folder / "log");
  log_file.add("offsets", workload.training.offsets);
  log_file.add("items", workload.training.items);
  ArrayFile table_file(folder / "tables");
  for (const auto& [name, table] : model.tables) table_file.add(name, table.values, table.width);

  const Pass ranking(query_windows(workload.log, workload.queries, settings.max_len),
                     ranking_limits(workload, for_gpu));
  for (int32_t b = 0; b < ranking.packed.batch_count(); ++b) {
    ArrayFile file(folder / ("ranking" + std::to_string(b)));
    write_ranking_batch(file, workload, ranking.batches(b));
  }
  return model;
}

// What the first period leaves. Adam's means are weighted sums of its steps' gradients.
void write_first_period(ArrayFile file, Learner& learner, const Workload& workload) {
  const int32_t period = period_of(workload.settings, learner.start_epoch());
  for (int32_t step = 0; step < period; ++step) learner.step();
  file.add("loss", std::vector{learner.take_loss()});
  const OptimizerState state = learner.save();
  add_parameters(file, workload, state.means, "means/");
  add_parameters(file, workload, state.variances, "variances/");
  add_parameters(file, workload, state.weights, "weights/");
  add_parameters(file, workload, state.averages, "averages/");
}

}  // namespace

void export_inputs(Workload workload, const fs::path& folder, bool for_gpu) {
  sort_by_length(workload);
  const Graphs graphs = build_graphs(workload.training, workload.items, workload.settings);
  write_training(workload, graphs, folder, Draws::free);
  write_model(workload, graphs, {}, folder, for_gpu);
}

void export_reference(Workload workload, const fs::path& folder) {
  Settings& settings = workload.settings;
  settings.precision = Precision::fp32;
  settings.dropout = 0.;
  settings.attention_dropout = 0;
  sort_by_length(workload);
  const Graphs graphs = build_graphs(workload.training, workload.items, settings);
  const Model model =
      write_model(workload, graphs, noisy_weights(settings, {workload.items}), folder, false);
  write_training(workload, graphs, folder, Draws::fixed);

  const auto device = open_cpu();
  Learner learner(*device, settings, workload.training, graphs, model.weights);
  write_first_period(ArrayFile(folder / "expected.training"), learner, workload);
  ArrayFile graph_file(folder / "expected.graphs");
  add_training_graphs(graph_file, graphs);
  std::vector<int32_t> ranks;
  for (const Rank rank : Validator({*device, model}, workload.log, workload.queries).ranks()) {
    ranks.push_back(rank.full);
  }
  ArrayFile(folder / "expected.rank").add("ranks", ranks);
}

}  // namespace hyperclr
