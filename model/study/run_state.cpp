#include "model/study/run_state.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "model/base/phrase.h"
#include "model/data/log_shape.h"
#include "model/run/writer.h"

namespace hyperclr::study {
namespace {

using Json = nlohmann::ordered_json;

// What decides a run's result. A setting that the log decides counts as what it became. One that
// training or the device decides counts as it was given.
Json deciding_settings(const Settings& asked, const Settings& became, const Dataset& data,
                       int32_t filling_rows) {
  const auto chosen = [&](const Settings& settings) {
    return settings_json(
        with_device_settings(choose_settings(settings, shape_of(data.log.histories, data.split),
                                             Precision::fp32, filling_rows),
                             Settings{}));
  };
  Json values = chosen(became);
  const Json open = chosen(asked);
  for (const auto& [key, value] : open.items()) {
    if (value == "auto") values[key] = value;
  }
  if (!asked.precision.chosen) values["precision"] = "auto";
  return values;
}

// Empty if there is none.
std::string difference_of(const JobRecord& found, const Settings& became, const Settings& wanted,
                          const Dataset& data, const Fingerprint& events) {
  if (found.events && found.events->log != events.log) return "is of another log";
  if (found.events && found.events->split != events.split) return "has another split";
  if (found.request.refit) return phrase("was trained without `refit=false`");
  if (!found.started_from.empty()) return phrase("began with `init_from`");
  // A GPU may have chosen a larger batch, and other settings to suit.
  const int32_t filling =
      found.request.settings.batch_tokens.chosen ? 0 : became.batch_tokens.value;
  const Json has = deciding_settings(found.request.settings, became, data, filling);
  const Json needs = deciding_settings(wanted, wanted, data, filling);
  for (const auto& [key, value] : needs.items()) {
    if (has.at(key) != value) {
      return fmt::format("has {}={}, not {}", key, has[key].dump(), value.dump());
    }
  }
  return {};
}

}  // namespace

RunState state_of_run(const std::filesystem::path& folder, const Settings& wanted,
                      const Dataset& data, const Fingerprint& events) {
  if (!exists(folder)) return {RunState::absent};
  const RunWriter writer(folder);
  std::string difference;
  if (writer.holds_run()) {
    const Run run = load_run(folder);
    difference = difference_of({run.request, run.started_from, fingerprint(run.log, run.split)},
                               run.model.settings, wanted, data, events);
    if (difference.empty()) return {RunState::finished};
  }
  if (writer.holds_checkpoint()) {
    const auto [job, state] = writer.read_checkpoint();
    difference = difference_of(job, state.settings, wanted, data, events);
    if (difference.empty()) return {RunState::unfinished};
  }
  return {difference.empty() ? RunState::absent : RunState::foreign, difference};
}

}  // namespace hyperclr::study
