#include "model/study/plan.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/report/sections.h"
#include "model/settings/presets.h"

namespace hyperclr::study {
namespace {

constexpr size_t kMostVariants = 100;

Settings settings_from(const SettingOptions& options) {
  Settings settings;
  options.apply_to(settings);
  return settings;
}

std::string key_of(std::string_view assignment) {
  std::string key(trimmed(assignment.substr(0, assignment.find('='))));
  std::ranges::transform(key, key.begin(), to_lower);
  return key;
}

void add(Plan& plan, const Variant& variant) {
  try {
    check(variant.settings);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", variant.name, error.what()));
  }
  const auto values = settings_json(variant.settings);
  for (const Variant& other : plan.variants) {
    if (other.name == variant.name) {
      throw UsageError(fmt::format("{} is named twice; leave one out", variant.name));
    }
    if (settings_json(other.settings) == values) {
      throw UsageError(fmt::format("{} would be the same as {}; leave out what removes that part",
                                   variant.name, other.name));
    }
  }
  if (plan.variants.size() == kMostVariants) {
    throw UsageError(fmt::format("a study takes up to {} variants; divide it", kMostVariants));
  }
  plan.variants.push_back(variant);
}

}  // namespace

Plan comparison(const SettingOptions& options, std::span<const std::string> models) {
  const auto is_read_by = [](const std::string& assignment) {
    return [key = key_of(assignment)](const std::string& m) { return reads(model_named(m), key); };
  };
  Plan plan{.title = "Models compared"};
  for (const std::string& model : models) {
    SettingOptions own = options;
    own.model = model_named(model).name;
    // One that no model reads stays, to be refused.
    std::erase_if(own.assignments, [&](const std::string& assignment) {
      return !is_read_by(assignment)(model) && std::ranges::any_of(models, is_read_by(assignment));
    });
    add(plan, {own.model, settings_from(own)});
  }
  return plan;
}

Plan ablation(const SettingOptions& options) {
  static const std::pair<const char*, std::vector<const char*>> kRemovals[] = {
      {"no-weights", {"graph.weights=none"}},
      {"no-views", {"gat.layers=0", "contrast.weight=0"}},
      {"no-hypergraph", {"hypergraph.layers=0", "gate=false"}}};
  const Settings whole = settings_from(options);
  if (!reads(model_of(whole), "gate")) {
    throw UsageError(
        phrase("`ablate=true` removes parts that {} lacks; use `model` hyperclr or hyperclr-paper, "
               "or `sweep`",
               whole.model));
  }
  Plan plan{.title = "Ablation of " + whole.model};
  add(plan, {"whole", whole});
  for (const auto& [name, assignments] : kRemovals) {
    Settings settings = whole;
    for (const char* assignment : assignments) apply_assignment(settings, assignment);
    add(plan, {name, settings});
    plan.summary += fmt::format("{} has {}. ", name, fmt::join(assignments, " and "));
  }
  return plan;
}

Plan sweep(const SettingOptions& options, std::string_view values) {
  const size_t sign = values.find('=');
  if (sign == std::string_view::npos || sign + 1 == values.size()) {
    throw UsageError(
        phrase("`sweep` cannot take {}; write a setting and its values, such as "
               "dim=32,64",
               excerpt(values)));
  }
  const std::string key = key_of(values);
  if (key == "seed") throw UsageError(phrase("every variant runs with several seeds; use `seeds`"));
  if (key == "model") throw UsageError(phrase("the model is no setting; use `compare`"));
  if (key == "filter_seen" || key == "score.users") {
    throw UsageError(
        key + phrase(" changes what is measured, so all variants share it; run a study for each "
                     "value, with `settings`"));
  }
  const Settings shared = settings_from(options);
  Plan plan{.title = fmt::format("Sweep of {} in {}", key, shared.model), .swept_key = key};
  for (const auto value : std::views::split(values.substr(sign + 1), ',')) {
    Settings settings = shared;
    apply_assignment(settings, key + '=' + std::string(value.begin(), value.end()));
    // However the value is typed, it has one name.
    const auto facts = report::setting_facts(settings, settings);
    const auto fact = std::ranges::find(facts, key, &report::Fact::name);
    if (fact == facts.end()) {
      throw UsageError(
          fmt::format("the model {} does not read {}; sweep another setting", shared.model, key));
    }
    add(plan, {key + '=' + fact->value, settings});
  }
  return plan;
}

}  // namespace hyperclr::study
