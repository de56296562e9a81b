#include "model/settings/presets.h"

#include <fmt/format.h>

#include <algorithm>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"

namespace hyperclr {
namespace {

constexpr std::string_view kEveryModel =
    "seed epochs precision cuda.graph prior.weight filter_seen score.users score.moments "
    "score.epoch_users";
constexpr std::string_view kTraining =
    "patience min_gain batch_tokens lr ema dim max_len negatives";
constexpr std::string_view kTransformer = "layers heads dropout attention_dropout";
constexpr std::string_view kTargets = "loss.targets loss.decay";
constexpr std::string_view kItemGraph = "graph.window graph.max_neighbours graph.weights";
constexpr std::string_view kHyperClr =
    "attention_bias time time_dropout event_kinds items.start items.pace "
    "gat.layers gat.depth gat.fanout gat.start gat.activation "
    "gat.output contrast.weight contrast.temperature hypergraph.layers hypergraph.edges "
    "hypergraph.feeds "
    "hypergraph.hide_batch hypergraph.kernel gate gate.per_position fusion loss loss.logits "
    "loss.scale loss.hide_seen sampled.fanout sampled.refreshes";
constexpr std::string_view kAugmentation = "augment.crop augment.mask augment.reorder";
constexpr std::string_view kRefinedGraph =
    "graph.window gcn.layers gcn.rank gcn.refinement gcn.contrast_weight gcn.contrast_temperature";

// Without this call, GCC 12 wrongly warns of the nested braces.
Settings preset(const Settings& settings) { return settings; }

Settings paper_preset() {
  return {.lr = 0.001,
          .ema = 0,
          .max_len = 50,
          .dropout = 0.2,
          .attention_dropout = 0.2,
          .attention_bias = false,
          .time = Settings::Waits::intervals,
          .time_dropout = 0,
          .event_kinds = false,
          .items_start = Settings::ItemStart::random,
          .items_pace = 1,
          .graph_window = 200,
          .graph_max_neighbours = Settings::kAll,
          .graph_weights = Settings::EdgeWeights::mean_distance,
          .gat_layers = 5,
          .gat_depth = 4,
          .gat_start = Settings::GatStart::random,
          .gat_activation = Settings::GatActivation::elu,
          .gat_output = Settings::GatOutput::last,
          .hypergraph_feeds = Settings::HypergraphFeeds::gate,
          .hypergraph_hide_batch = false,
          .gate_per_position = true,
          .fusion = Settings::Fusion::concat,
          .loss = Settings::Loss::binary,
          .loss_logits = Settings::Similarity::dot,
          .loss_scale = 1,
          .loss_targets = 1,
          .loss_hide_seen = false,
          .negatives = Settings::kAll};
}

ModelKind simple_rule(std::string_view name, std::string_view description,
                      std::optional<Rule> rule) {
  return {.name = name,
          .description = description,
          .preset = preset({.precision = Precision::fp32, .dim = 16, .max_len = 1}),
          .reads = {"dim"},
          .needs = {.all_negatives = true, .popularity = true, .steps = false},
          .rule = rule};
}

std::vector<ModelKind> listed_models() {
  return {
      {.name = "hyperclr",
       .description = "Every part of the paper, arranged for the best recommendations",
       .preset = Settings(),
       .reads = {kTraining, kTransformer, kTargets, kItemGraph, kHyperClr, "blend"},
       .needs = {.incidence = true, .ifdg = true, .ranker = true},
       .usual_batch_tokens = 768,
       .brisk = true},
      {.name = "hyperclr-paper",
       .description = "The same model, as close to the paper's equations as they allow",
       .preset = paper_preset(),
       .reads = {kTraining, kTransformer, kTargets, kItemGraph, kHyperClr},
       .needs = {.incidence = true, .ifdg = true}},
      {.name = "gru4rec",
       .description = "GRU4Rec: a recurrent network",
       .preset = preset({.lr = 0.01, .dim = 64, .dropout = 0.3, .loss_targets = 1}),
       .reads = {kTraining, kTargets, "dropout loss.hide_seen"}},
      {.name = "caser",
       .description = "Caser: convolutions over the newest items, and a user's embedding",
       .preset = preset({.dim = 64, .dropout = 0.5, .loss_targets = 3, .loss_decay = 1}),
       .reads = {kTraining, kTargets, "dropout lookback loss.hide_seen"},
       .needs = {.user_embeddings = true}},
      {.name = "sasrec",
       .description = "SASRec: causal self-attention",
       .preset = preset({.dim = 64,
                         .dropout = 0.5,
                         .attention_dropout = 0.2,
                         .attention_bias = false,
                         .loss_targets = 1}),
       .reads = {kTraining, kTransformer, kTargets, "loss.hide_seen"}},
      {.name = "hgn",
       .description = "HGN: a user's embedding gates the newest items and their features",
       .preset = preset({.dim = 64, .dropout = 0.5, .loss_targets = 3, .loss_decay = 1}),
       .reads = {kTraining, kTargets, "dropout lookback loss.hide_seen"},
       .needs = {.user_embeddings = true}},
      {.name = "cl4srec",
       .description = "CL4SRec: SASRec, with a contrast of cropped, masked or reordered histories",
       .preset = preset({.dim = 64,
                         .dropout = 0.5,
                         .attention_dropout = 0.2,
                         .attention_bias = false,
                         .contrast_temperature = 1,
                         .loss_targets = 1}),
       .reads = {kTraining, kTransformer, kTargets, kAugmentation,
                 "contrast.weight contrast.temperature loss.hide_seen"}},
      {.name = "lightgcn",
       .description = "LightGCN: users' and items' embeddings, smoothed over who touched what",
       .preset =
           preset({.lr = 0.02, .dim = 128, .gcn_layers = 3, .loss_scale = 6, .loss_targets = 1}),
       .reads = {kTraining, "gcn.layers loss.scale"},
       .needs = {.incidence = true,
                 .all_negatives = true,
                 .user_embeddings = true,
                 .incidence_weights = true},
       .usual_batch_tokens = 4096},
      {.name = "hyperrec",
       .description = "HyperRec: a hypergraph for each period of the log, and self-attention",
       .preset = preset({.lr = 0.005,
                         .dim = 64,
                         .dropout = 0.5,
                         .attention_dropout = 0.2,
                         .attention_bias = false,
                         .time_dropout = 0,
                         .loss_targets = 1}),
       .reads = {kTraining, kTransformer, kTargets,
                 "hypergraph.layers hypergraph.periods loss.hide_seen"},
       .needs = {.periods = true},
       .usual_batch_tokens = 4096},
      {.name = "apgl4sr",
       .description = "APGL4SR: CL4SRec, with an item graph that it refines and weighs by user",
       .preset = preset({.dim = 64,
                         .layers = 1,
                         .dropout = 0.5,
                         .attention_dropout = 0.2,
                         .attention_bias = false,
                         .graph_window = 2,
                         .contrast_temperature = 1,
                         .loss_targets = 1}),
       .reads = {kTraining, kTransformer, kTargets, kAugmentation, kRefinedGraph,
                 "contrast.weight contrast.temperature loss.hide_seen"},
       .needs = {.user_embeddings = true, .transitions = true}},
      simple_rule("popular", "The items with the most events", {}),
      simple_rule("trending", "The items with the most users of late", Rule::trending),
      simple_rule("co-visits", "What others touched near the history's items", Rule::co_visits),
      simple_rule("buy-again", "The user's own most frequent items", Rule::buy_again),
      simple_rule("recently-seen", "The user's own newest items", Rule::recently_seen),
  };
}

}  // namespace

std::span<const ModelKind> models() {
  static const std::vector<ModelKind> all = [] {
    std::vector<ModelKind> list = listed_models();
    for (ModelKind& model : list) {
      model.preset.model = model.name;
      if (model.needs.all_negatives) model.preset.negatives.choose(Settings::kAll);
      if (model.needs.ranker) continue;
      model.preset.blend = false;
      model.preset.prior_weight.choose(0);
    }
    return list;
  }();
  return all;
}

const ModelKind& model_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ModelKind& model : models()) {
    if (std::ranges::equal(trimmed(name), model.name, {}, to_lower)) return model;
    names.push_back(model.name);
  }
  throw UsageError(
      phrase("there is no model {}; `model` takes {}", excerpt(name), fmt::join(names, ", ")));
}

bool reads(const ModelKind& model, std::string_view key) {
  const std::string keys = fmt::format(" {} {} ", kEveryModel, fmt::join(model.reads, " "));
  return keys.find(fmt::format(" {} ", key)) != std::string::npos;
}

std::string describe_models() {
  std::string text;
  for (const ModelKind& model : models())
    text += fmt::format("  {:<27} {}\n", model.name, model.description);
  return text;
}

}  // namespace hyperclr
