#include "model/run/setting_options.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "include/hyperclr/errors.h"
#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/run/migrations.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

void apply_file(Settings& settings, const std::string& file) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  const std::string text = read_file(file, kMostBytes);
  try {
    auto json = parse_json(text);
    if (json.contains("format_version")) json = migrate_record(json, json["format_version"]);
    if (!json.contains("settings")) return apply_json(settings, json);
    if (json.contains("model")) apply_json(settings, {{"model", json["model"]}});
    apply_json(settings, json["settings"]);
  } catch (const std::exception& error) {
    throw UsageError(escaped(fmt::format("{}: {}", file, error.what())));
  }
}

}  // namespace

void SettingOptions::apply_to(Settings& settings) const {
  if (!model.empty()) select_model(settings, model);
  if (!config.empty()) apply_file(settings, config);
  if (!model.empty() && model_named(model).name != settings.model) {
    throw UsageError(phrase("{} is for the model {}; leave out `model` or `config`",
                            escaped(config), settings.model));
  }
  for (const std::string& text : assignments) apply_assignment(settings, text);
}

}  // namespace hyperclr
