#include "model/settings/settings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <vector>

#include "include/hyperclr/errors.h"
#include "kernels/attention/attention.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

struct Allowed {
  double least = 0;
  double most = 0;
  std::vector<std::string_view> words = {};  // for a number, a name for its most
};

template <class T>
concept Word = std::is_enum_v<T>;

// For each type of field: reading it, what it accepts, and writing it.

template <class Number>
bool parse(const Json& json, const Allowed& allowed, Number& field) {
  const bool named = !allowed.words.empty() && json == allowed.words.front();
  if (!named && !json.is_number()) return false;
  const auto value = named ? allowed.most : json.get<double>();
  if (value < allowed.least || value > allowed.most) return false;
  field = static_cast<Number>(value);
  return field == value;
}

bool parse(const Json& json, const Allowed&, bool& field) {
  const auto is = [&](bool flag, const char* word, const char* other) {
    return json == flag || json == static_cast<int>(flag) || json == word || json == other;
  };
  field = is(true, "true", "on");
  return field || is(false, "false", "off");
}

template <Word Choice>
bool parse(const Json& json, const Allowed& allowed, Choice& field) {
  const auto word = std::ranges::find_if(allowed.words, [&](auto each) { return json == each; });
  field = static_cast<Choice>(word - allowed.words.begin());
  return word != allowed.words.end();
}

template <class T>
bool parse(const Json& json, const Allowed& allowed, Auto<T>& field) {
  field = {};
  field.chosen = json != "auto";
  return !field.chosen || parse(json, allowed, field.value);
}

std::string accepted(const Allowed& allowed, int32_t) {
  if (!allowed.words.empty())
    return fmt::format("{}, or a whole number from {}", allowed.words.front(), allowed.least);
  return fmt::format("a whole number from {} to {}", allowed.least, allowed.most);
}
std::string accepted(const Allowed& allowed, double) {
  return fmt::format("a number from {} to {}", allowed.least, allowed.most);
}
std::string accepted(const Allowed&, bool) { return "true or false"; }
std::string accepted(const Allowed& allowed, Word auto) {
  return fmt::format("{}", fmt::join(allowed.words, " or "));
}
template <class T>
std::string accepted(const Allowed& allowed, const Auto<T>& field) {
  return "auto, or " + accepted(allowed, field.value);
}

template <class T>
Json json_of(const Allowed& allowed, T field) {
  return !allowed.words.empty() && field == allowed.most ? Json(allowed.words.front())
                                                         : Json(field);
}
template <Word Choice>
Json json_of(const Allowed& allowed, Choice field) {
  return allowed.words[static_cast<size_t>(field)];
}
template <class T>
Json json_of(const Allowed& allowed, Auto<T> field) {
  return field.chosen ? json_of(allowed, field.value) : Json("auto");
}

struct Setting {
  template <class T>
  Setting(std::string_view name, T Settings::* field, const Allowed& allowed, std::string_view text)
      : key(name),
        meaning(text),
        accepts(accepted(allowed, T{})),
        read([=](const Json& json, Settings& to) { return parse(json, allowed, to.*field); }),
        value([=](const Settings& of) { return json_of(allowed, of.*field); }) {}

  std::string_view key;
  std::string_view meaning;
  std::string accepts;
  std::function<bool(const Json&, Settings&)> read;
  std::function<Json(const Settings&)> value;
};

const std::vector<Setting>& table() {
  using S = Settings;
  // clang-format off
  static const std::vector<Setting> settings = {
      {"seed", &S::seed, {0, INT32_MAX}, "Fixes every random draw of training"},
      {"epochs", &S::epochs, {1, 1e6}, "The most passes over the log"},
      {"patience", &S::patience, {1, 1e6}, "Epochs over which validation must gain for training to go on"},
      {"min_gain", &S::min_gain, {0, 1}, "The share that it must gain an epoch"},
      {"batch_tokens", &S::batch_tokens, {1, 1 << 18}, "The most input events in one step"},
      {"lr", &S::lr, {0, 1e38}, "Adam's learning rate"},
      {"ema", &S::ema, {0, 0.99999}, "The decay of the weight average that is scored and saved"},
      {"precision", &S::precision, {.words = {"fp32", "bf16"}}, "Of the catalogue's products"},
      {"cuda.graph", &S::cuda_graph, {}, "Whether a GPU replays each step as one CUDA graph"},
      {"dim", &S::dim, {16, 512}, "The width of embeddings: a multiple of 8 and of heads"},
      {"layers", &S::layers, {1, 32}, "Transformer blocks"},
      {"heads", &S::heads, {1, 512}, "Attention heads"},
      {"max_len", &S::max_len, {1, kLongestWindow}, "The most events in one window of a history"},
      {"dropout", &S::dropout, {0, 0.99}, "On the input and after each sub-layer"},
      {"attention_dropout", &S::attention_dropout, {0, 0.99}, "On attention's probabilities"},
      {"attention_bias", &S::attention_bias, {}, "Whether attention is biased by distance and time"},
      {"time", &S::time, {.words = {"buckets", "intervals"}}, "Waits: by doubling, or as Eq. 11-13"},
      {"time_dropout", &S::time_dropout, {0, 1}, "The share of training windows that get no times"},
      {"event_kinds", &S::event_kinds, {}, "Whether the network reads types and quantities"},
      {"items.start", &S::items_start, {.words = {"graph", "random"}}, "Where the items' embeddings start"},
      {"items.pace", &S::items_pace, {0, 1e3}, "Their learning rate, as a multiple of lr"},
      {"lookback", &S::lookback, {1, 16}, "How many of the newest events a prediction reads"},
      {"augment.crop", &S::augment_crop, {0, 1}, "The share of a window that a crop keeps"},
      {"augment.mask", &S::augment_mask, {0, 1}, "The share that a mask hides"},
      {"augment.reorder", &S::augment_reorder, {0, 1}, "The share that a reordering shuffles"},
      {"graph.window", &S::graph_window, {1, 1e4}, "The greatest distance that links two events"},
      {"graph.max_neighbours", &S::graph_max_neighbours, {1, S::kAll, {"all"}}, "Edges that an item keeps"},
      {"graph.weights", &S::graph_weights, {.words = {"ifdg", "mean_distance", "none"}}, "Edge weights in the GAT"},
      {"gat.layers", &S::gat_layers, {0, 16}, "Graph attention layers"},
      {"gat.depth", &S::gat_depth, {1, 16}, "Hops from the batch that a view reaches"},
      {"gat.fanout", &S::gat_fanout, {1, 256}, "Neighbours that an item draws"},
      {"gat.start", &S::gat_start, {.words = {"identity", "random"}}, "A layer's first weights"},
      {"gat.activation", &S::gat_activation, {.words = {"none", "elu"}}, "After each layer"},
      {"gat.output", &S::gat_output, {.words = {"mean", "last"}}, "The layers that make a view"},
      {"contrast.weight", &S::contrast_weight, {0, 1e3}, "The contrast's weight in the loss"},
      {"contrast.temperature", &S::contrast_temperature, {1e-3, 1e3}, "Divides its logits"},
      {"hypergraph.layers", &S::hypergraph_layers, {0, 16}, "Rounds of hypergraph convolution"},
      {"hypergraph.edges", &S::hypergraph_edges, {.words = {"users", "baskets"}}, "Whose items make a hyperedge"},
      {"hypergraph.feeds", &S::hypergraph_feeds, {.words = {"all", "gate"}}, "What takes its item table"},
      {"hypergraph.hide_batch", &S::hypergraph_hide_batch, {}, "Whether a step's own users are left out of it"},
      {"hypergraph.kernel", &S::hypergraph_kernel, {.words = {"own", "cusparse"}}, "Its GPU path"},
      {"gate", &S::gate, {}, "Whether the user's preference gates the views"},
      {"gate.per_position", &S::gate_per_position, {}, "Whether each position has its own gate weights"},
      {"fusion", &S::fusion, {.words = {"residual", "concat"}}, "How the views join the input"},
      {"hypergraph.periods", &S::hypergraph_periods, {1, 64}, "Parts of the log, with a hypergraph each"},
      {"gcn.layers", &S::gcn_layers, {0, 16}, "Rounds of light graph convolution"},
      {"gcn.rank", &S::gcn_rank, {8, 512}, "Of the learned change to the graph: a multiple of 8"},
      {"gcn.refinement", &S::gcn_refinement, {0, 1e3}, "That change's weight"},
      {"gcn.contrast_weight", &S::gcn_contrast_weight, {0, 1e3}, "The weight of the two graphs' contrast"},
      {"gcn.contrast_temperature", &S::gcn_contrast_temperature, {1e-3, 1e3}, "Divides its cosines"},
      {"loss", &S::loss, {.words = {"softmax", "binary"}}, "The cross-entropy: binary is Eq. 23"},
      {"loss.logits", &S::loss_logits, {.words = {"cosine", "dot"}}, "Of a history and an item"},
      {"loss.scale", &S::loss_scale, {1e-3, 1e3}, "Multiplies the logits"},
      {"loss.targets", &S::loss_targets, {1, 16}, "How many next events are targets"},
      {"loss.decay", &S::loss_decay, {0, 1}, "Each target's weight against the one before"},
      {"loss.hide_seen", &S::loss_hide_seen, {}, "Whether the seen filter also acts in training"},
      {"negatives", &S::negatives, {1, S::kAll, {"all"}}, "The items that the loss ranks against"},
      {"sampled.fanout", &S::sampled_fanout, {1, 256}, "gat.fanout in a step with sampled negatives"},
      {"sampled.refreshes", &S::sampled_refreshes, {1, 1e6}, "Times an epoch that such steps' graph tables are renewed"},
      {"blend", &S::blend, {}, "Whether a learned ranker blends the network with counts from the log"},
      {"prior.weight", &S::prior_weight, {0, 1e3}, "Of the prior in a run before format 5; training sets it to 0"},
      {"filter_seen", &S::filter_seen, {}, "Whether a history's items are left out of its ranking"},
      {"score.users", &S::score_users, {1, S::kAll, {"all"}}, "The most users behind the final figures"},
      {"score.moments", &S::score_moments, {1, S::kAll, {"all"}}, "The most of their moments, with at least one each"},
      {"score.epoch_users", &S::score_epoch_users, {1, S::kAll, {"all"}}, "The most users that validate an epoch"},
  };
  // clang-format on
  return settings;
}

std::string plain(const Json& value) {
  if (value.is_structured()) return value.type_name();
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string folded(std::string_view text) {
  std::string lower(trimmed(text));
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

// Text is read as a number if it is one, so 0.1, ".1" and "1e-1" are the same.
Json as_typed(const Json& value) {
  if (!value.is_string()) return value;
  const std::string text = folded(value.get<std::string>());
  const char* end = text.data() + text.size();
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end && std::isfinite(number) ? Json(number) : Json(text);
}

void assign(Settings& settings, std::string_view key, const Json& value) {
  if (folded(key) == "model")
    throw UsageError(phrase("the model is no setting; choose it with `model`"));
  const auto setting = std::ranges::find(table(), folded(key), &Setting::key);
  if (setting == table().end()) {
    throw UsageError(phrase("there is no setting {}; `help` lists them all", excerpt(key)));
  }
  const Json before = setting->value(settings);
  if (!value.is_primitive() || !setting->read(as_typed(value), settings)) {
    throw UsageError(fmt::format("{} must be {}, not {}", setting->key, setting->accepts,
                                 excerpt(plain(value))));
  }
  if (!reads(model_of(settings), setting->key) && setting->value(settings) != before) {
    throw UsageError(
        phrase("the model {0} does not read {1}; leave it out, or see `model` {0} `help`",
               settings.model, setting->key));
  }
}

}  // namespace

void select_model(Settings& settings, std::string_view name) {
  const ModelKind& model = model_named(name);
  if (model.name != settings.model) settings = model.preset;
}

void apply_assignment(Settings& settings, std::string_view assignment) {
  const size_t sign = assignment.find('=');
  if (sign == std::string_view::npos) {
    throw UsageError(fmt::format("{} is not of the form KEY=VALUE", excerpt(assignment)));
  }
  assign(settings, assignment.substr(0, sign), assignment.substr(sign + 1));
}

void apply_json(Settings& settings, const Json& object) {
  if (!object.is_object()) throw UsageError(R"(settings must be an object, such as {"dim": 64})");
  for (const auto& [key, value] : object.items()) {
    if (folded(key) == "model") select_model(settings, plain(value));
  }
  for (const auto& [key, value] : object.items()) {
    if (folded(key) == "model") continue;
    if (!value.is_object()) {
      assign(settings, key, value);
      continue;
    }
    for (const auto& [part, inner] : value.items()) {
      assign(settings, fmt::format("{}.{}", key, part), inner);
    }
  }
}

void check(const Settings& settings) {
  const ModelKind& model = model_of(settings);
  if (!model.needs.ranker && (!settings.prior_weight.chosen || settings.prior_weight != 0)) {
    throw UsageError(fmt::format("the model {} has no prior; leave out prior.weight", model.name));
  }
  if (is_sampled(settings) && model.needs.all_negatives) {
    throw UsageError(fmt::format("the model {} needs negatives=all", model.name));
  }
  if (is_sampled(settings) && settings.loss == Settings::Loss::binary) {
    throw UsageError("loss=binary needs negatives=all");
  }
  if (settings.gcn_rank % 8 != 0) {
    throw UsageError(fmt::format("gcn.rank must be a multiple of 8, not {}", settings.gcn_rank));
  }
  if (settings.dim % 8 != 0 || settings.dim % settings.heads != 0) {
    throw UsageError(fmt::format("dim must be a multiple of 8 and of heads ({}), not {}",
                                 settings.heads, settings.dim));
  }
  if (settings.loss == Settings::Loss::binary &&
      (settings.loss_targets != 1 || settings.loss_hide_seen)) {
    throw UsageError("loss=binary needs loss.targets=1 and loss.hide_seen=false");
  }
  if (settings.batch_tokens.chosen && settings.max_len.chosen &&
      settings.batch_tokens < settings.max_len) {
    throw UsageError(fmt::format("batch_tokens ({}) must be at least max_len ({})",
                                 settings.batch_tokens.value, settings.max_len.value));
  }
}

Json settings_json(const Settings& settings) {
  Json object{{"model", settings.model}};
  for (const Setting& setting : table()) {
    if (reads(model_of(settings), setting.key))
      object[std::string(setting.key)] = setting.value(settings);
  }
  return object;
}

std::string assignments_of(const Settings& settings, std::initializer_list<std::string_view> keys) {
  std::vector<std::string> assignments;
  for (const std::string_view key : keys) {
    const Json value = std::ranges::find(table(), key, &Setting::key)->value(settings);
    assignments.push_back(fmt::format("{}={}", key, plain(value)));
  }
  return fmt::format("{}", fmt::join(assignments, " "));
}

std::string describe_settings(const Settings& settings) {
  std::string text;
  for (const Setting& setting : table()) {
    if (!reads(model_of(settings), setting.key)) continue;
    text += fmt::format("  {:<27} {}\n", assignments_of(settings, {setting.key}), setting.meaning);
  }
  return text;
}

}  // namespace hyperclr
