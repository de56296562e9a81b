// All that shapes a model and its training. settings.cpp gives each its public name and range.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/common/precision.h"

namespace hyperclr {

// A setting that the run chooses, unless the user has.
template <class T>
struct Auto {
  T value{};
  bool chosen = false;

  Auto() = default;
  Auto(T choice) : value(choice), chosen(true) {}

  operator T() const { return value; }
  void choose(T choice) {
    if (!chosen) *this = choice;
  }
};

// The defaults are the `hyperclr` preset.
struct Settings {
  static constexpr int32_t kAll = INT32_MAX;

  // In the order of their words in settings.cpp.
  enum class ItemStart { graph, random };
  enum class Waits { buckets, intervals };
  enum class EdgeWeights { ifdg, mean_distance, none };
  enum class GatStart { identity, random };
  enum class GatActivation { none, elu };
  enum class GatOutput { mean, last };
  enum class Hyperedges { users, baskets };
  enum class HypergraphFeeds { all, gate };
  enum class HypergraphKernel { own, cusparse };
  enum class Fusion { residual, concat };
  enum class Loss { softmax, binary };
  enum class Similarity { cosine, dot };

  std::string model = "hyperclr";

  int32_t seed = 1;
  int32_t epochs = 200;
  Auto<int32_t> patience;
  Auto<double> min_gain;
  Auto<int32_t> batch_tokens;
  Auto<double> lr;
  Auto<double> ema;
  Auto<Precision> precision;
  bool cuda_graph = true;

  int32_t dim = 128;
  int32_t layers = 2;
  int32_t heads = 2;
  Auto<int32_t> max_len;
  Auto<double> dropout;
  double attention_dropout = 0;
  bool attention_bias = true;
  Waits time = Waits::buckets;
  double time_dropout = 0.2;
  Auto<bool> event_kinds;

  ItemStart items_start = ItemStart::graph;
  double items_pace = 6;

  int32_t graph_window = 20;
  Auto<int32_t> graph_max_neighbours;
  EdgeWeights graph_weights = EdgeWeights::ifdg;
  int32_t gat_layers = 2;
  int32_t gat_depth = 2;
  int32_t gat_fanout = 8;
  GatStart gat_start = GatStart::identity;
  GatActivation gat_activation = GatActivation::none;
  GatOutput gat_output = GatOutput::mean;
  double contrast_weight = 0.1;
  double contrast_temperature = 0.5;
  int32_t hypergraph_layers = 2;
  Hyperedges hypergraph_edges = Hyperedges::users;
  HypergraphFeeds hypergraph_feeds = HypergraphFeeds::all;
  bool hypergraph_hide_batch = true;
  HypergraphKernel hypergraph_kernel = HypergraphKernel::own;
  bool gate = true;
  bool gate_per_position = false;
  Fusion fusion = Fusion::residual;

  int32_t lookback = 5;
  double augment_crop = 0.6;
  double augment_mask = 0.3;
  double augment_reorder = 0.6;

  int32_t hypergraph_periods = 3;
  int32_t gcn_layers = 2;
  int32_t gcn_rank = 32;
  double gcn_refinement = 0.05;
  double gcn_contrast_weight = 0.1;
  double gcn_contrast_temperature = 0.2;

  Loss loss = Loss::softmax;
  Similarity loss_logits = Similarity::cosine;
  Auto<double> loss_scale;
  int32_t loss_targets = 3;
  double loss_decay = 0.3;
  bool loss_hide_seen = true;
  Auto<int32_t> negatives;
  int32_t sampled_fanout = 2;
  int32_t sampled_refreshes = 16;
  bool blend = true;
  Auto<double> prior_weight;  // above 0 only in runs of formats 1 to 4
  Auto<bool> filter_seen;
  int32_t score_users = 100'000;
  int32_t score_moments = 20'000;
  Auto<int32_t> score_epoch_users;
};

// Whether the loss is over sampled negatives, rather than the catalogue; see docs/scaling.md.
inline bool is_sampled(const Settings& settings) {
  return settings.negatives.chosen && settings.negatives != Settings::kAll;
}

// These throw a UsageError that names the setting and what it accepts.

// Starts again from the model's preset, unless the settings are already that model's.
void select_model(Settings& settings, std::string_view name);
// Applies "KEY=VALUE". A setting that the model does not read cannot be changed.
void apply_assignment(Settings& settings, std::string_view assignment);
// Applies an object of settings. {"gat": {"depth": 1}} and {"gat.depth": 1} are the same. Its
// "model", if it has one, is selected first.
void apply_json(Settings& settings, const nlohmann::ordered_json& object);
// Checks the rules that tie one setting to another.
void check(const Settings& settings);

// The model's name, and the settings that it reads.
nlohmann::ordered_json settings_json(const Settings& settings);
// "dim=64 layers=2"
std::string assignments_of(const Settings& settings, std::initializer_list<std::string_view> keys);
// A line for each setting that the model reads: its name, value and meaning.
std::string describe_settings(const Settings& settings);

}  // namespace hyperclr
