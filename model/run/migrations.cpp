#include "model/run/migrations.h"

#include <nlohmann/json.hpp>

#include <list>

#include "engine/safetensors.h"
#include "model/settings/presets.h"

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

// What a format changed from the one before.
struct Migration {
  int format;
  // Each new setting, with the value that describes earlier runs, whatever its default is now.
  std::vector<std::pair<const char*, Json>> new_settings;
  std::vector<const char*> widened_arrays = {};  // from 32 bits to 64
};

const std::vector<Migration>& migrations() {
  // clang-format off
  static const std::vector<Migration> table = {
      {.format = 2,
       .new_settings = {
           {"cuda.graph", true},
           {"attention_bias", true},
           {"time", "buckets"},
           {"gat.start", "identity"},
           {"gat.activation", "none"},
           {"gat.output", "mean"},
           {"hypergraph.feeds", "all"},
           {"hypergraph.hide_batch", true},
           {"gate.per_position", false},
           {"fusion", "residual"},
           {"loss", "softmax"},
           {"loss.logits", "cosine"},
           {"loss.hide_seen", true},
           {"blend", false},
       }},
      {.format = 3,
       .new_settings = {
           {"sampled.fanout", 2},
           {"sampled.refreshes", 16},
           {"score.users", "all"},
           {"score.epoch_users", "all"},
       },
       .widened_arrays = {"prior.offsets", "transitions.offsets"}},
      {.format = 4,
       .new_settings = {
           {"min_gain", 0},
           {"items.start", "random"},
           {"items.pace", 1},
       }},
      {.format = 5,
       .new_settings = {
           {"event_kinds", false},
           {"hypergraph.edges", "users"},
           {"score.moments", "all"},
       }},
  };
  // clang-format on
  return table;
}

// The stored settings come last, so that they win however an edited copy spells them.
void add_new_settings(Json& stored, int format) {
  if (!stored.is_object()) return;
  const ModelKind& model = model_named(stored.value("model", "hyperclr"));  // format 1's only one
  Json settings{{"model", model.name}};
  for (const Migration& migration : migrations()) {
    for (const auto& [key, value] : migration.new_settings) {
      if (migration.format > format && reads(model, key)) settings[key] = value;
    }
  }
  settings.update(stored);
  stored = std::move(settings);
}

}  // namespace

Json migrate_record(Json record, int format) {
  for (const char* path : {"/settings", "/request/settings"}) {
    const Json::json_pointer settings(path);
    if (record.contains(settings)) add_new_settings(record[settings], format);
  }
  const Json::json_pointer reading("/request/reading");
  if (format < 5 && record.contains(reading)) record[reading]["with_details"] = false;
  return record;
}

std::string migrate_model(std::string bytes, int format) {
  Safetensors file(bytes);
  std::list<std::vector<int64_t>> widened;
  for (const Migration& migration : migrations()) {
    for (const char* name : migration.widened_arrays) {
      if (migration.format <= format || !file.holds<int32_t>(name)) continue;
      const std::vector<int32_t> narrow = file.get<int32_t>(name);
      file.add<int64_t>(name, widened.emplace_back(narrow.begin(), narrow.end()));
    }
  }
  if (widened.empty()) return bytes;
  return file.file();
}

}  // namespace hyperclr
