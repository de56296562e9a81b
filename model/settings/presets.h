// The one list of models that --model chooses from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/settings/settings.h"

namespace hyperclr {

// The simple rules that need no network. docs/baselines.md describes them.
enum class Rule { trending, co_visits, buy_again, recently_seen };
inline bool repeats(Rule rule) { return rule == Rule::buy_again || rule == Rule::recently_seen; }

struct ModelKind {
  // What is not needed is not built.
  struct Needs {
    bool incidence = false;  // who touched what
    bool ifdg = false;
    bool ranker = false;         // unless `blend` is off
    bool all_negatives = false;  // else it can train on sampled ones
    bool user_embeddings = false;
    bool incidence_weights = false;
    bool popularity = false;
    bool transitions = false;
    bool periods = false;
    bool steps = true;  // without them, it has no loss and keeps its first weights
  };

  std::string_view name;
  std::string_view description;
  Settings preset;
  // Lists of the settings that it reads, beyond those that every model does. It refuses the rest.
  std::vector<std::string_view> reads;
  Needs needs;
  // The batch of a middling log. It is larger where much of a step is the same for any batch.
  int32_t usual_batch_tokens = 1536;
  // Whether `auto` aims at a short run: sampled steps on any log, and an early end. The others
  // train until validation stalls, so that comparisons show each at its best.
  bool brisk = false;
  std::optional<Rule> rule = {};  // orders the head of a list, and popularity the rest
};

std::span<const ModelKind> models();
// Throws a UsageError that lists the models.
const ModelKind& model_named(std::string_view name);
inline const ModelKind& model_of(const Settings& settings) { return model_named(settings.model); }

bool reads(const ModelKind& model, std::string_view key);

// A line for each model: its name and description.
std::string describe_models();

}  // namespace hyperclr
