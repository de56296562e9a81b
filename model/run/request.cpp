#include "model/run/request.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "model/base/phrase.h"
#include "model/run/layout.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string in_full(const fs::path& path) {
  return path.empty() || path == "-" ? path : fs::absolute(path);
}

Json in_full(const std::vector<fs::path>& paths) {
  Json list = Json::array();
  for (const fs::path& path : paths) list.push_back(in_full(path));
  return list;
}

std::string plain(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string sizes(const Fingerprint& print) {
  return fmt::format("{} users, {} items and {} events", print.users, print.items, print.events);
}

}  // namespace

Fingerprint fingerprint(const Log& log, const SplitRecord& split) {
  layout::Checksum sum;
  for (const std::string& id : log.user_ids) sum.add(id);
  for (const std::string& id : log.item_ids) sum.add(id);
  sum.add(bytes_of(log.histories.offsets));
  const auto add = [&](std::string_view name, const auto& column) {
    // Stored sums count empty times. No newer column may change the sum of a log that lacks it.
    if (!column.empty() || name == "times") sum.add(bytes_of(column));
  };
  Events::for_each_column(add, log.histories);
  return {std::ssize(log.user_ids), std::ssize(log.item_ids), std::ssize(log.histories.items),
          sum.text(), layout::checksum(encode_split(split))};
}

Json reading_json(ReadOptions reading) {
  reading.filters.drop_users.clear();
  return nlohmann::json(reading);
}

Json forgotten_json(const Filters& filters) {
  ForgottenUsers users = filters.forgotten;
  for (const std::string& id : filters.drop_users) users.add(id);
  return {{"salt", users.salt}, {"hashes", users.hashes}};
}

void read_forgotten(const Json& json, Filters& filters) {
  if (!json.is_null()) filters.forgotten = {.salt = json.at("salt"), .hashes = json.at("hashes")};
  for (const std::string& id : filters.drop_users) filters.forgotten.add(id);
}

void to_json(Json& json, const Request& request) {
  const SplitOptions& splitting = request.splitting;
  json = {{"settings", settings_json(request.settings)},
          {"refit", request.refit},
          {"reading", reading_json(request.reading)},
          {"split", splitting.kind ? Json(*splitting.kind) : Json()},
          {"target", splitting.targets},
          {"date", splitting.date},
          {"valid", in_full(splitting.valid.files)},
          {"test", in_full(splitting.test.files)},
          {"items", in_full(request.items)},
          {"init_from", in_full(request.init_from)}};
}

void from_json(const Json& json, Request& request) {
  request.refit = json.at("refit");
  nlohmann::json(json.at("reading")).get_to(request.reading);
  request.splitting = {.date = json.at("date")};
  if (!json.at("split").is_null()) request.splitting.kind = json["split"].get<SplitKind>();
  request.splitting.targets = json.value("target", std::vector<std::string>{});
  json.at("valid").get_to(request.splitting.valid.files);
  json.at("test").get_to(request.splitting.test.files);
  request.items = json.at("items").get<std::string>();
  request.init_from = json.at("init_from").get<std::string>();
  apply_json(request.settings, json.at("settings"));
}

void to_json(Json& json, const Fingerprint& print) {
  json = {print.users, print.items, print.events, print.log, print.split};
}

void from_json(const Json& json, Fingerprint& print) {
  print = {json.at(0), json.at(1), json.at(2), json.at(3), json.at(4)};
}

Changed::Changed(std::string_view what)
    : std::runtime_error(phrase("cannot resume: {}. Undo that, or start again with "
                                "`overwrite=true` in place of `resume=true`",
                                what)) {}

Settings with_device_settings(Settings settings, const Settings& from) {
  settings.hypergraph_kernel = from.hypergraph_kernel;
  settings.cuda_graph = from.cuda_graph;
  return settings;
}

void expect_same_settings(const Request& before, const Settings& chosen, const Request& now) {
  if (now.settings.model != chosen.model) {
    throw Changed(
        fmt::format("the model has changed from {} to {}", chosen.model, now.settings.model));
  }
  const Json asked = settings_json(before.settings);
  const Json became = settings_json(chosen);
  const Json given = settings_json(with_device_settings(now.settings, before.settings));
  std::vector<std::string> changes;
  for (const auto& [key, value] : given.items()) {
    if (value == asked[key] || value == became[key]) continue;
    changes.push_back(
        fmt::format("{} has changed from {} to {}", key, plain(became[key]), plain(value)));
  }
  if (now.refit != before.refit)
    changes.emplace_back(phrase("the run began without `refit=false`"));
  if (!changes.empty()) throw Changed(fmt::format("{}", fmt::join(changes, ", and ")));
}

void expect_same_events(const Fingerprint& before, const Fingerprint& now) {
  if (now.log != before.log) {
    const std::string how = sizes(now) == sizes(before)
                                ? "its ids, times or order differ"
                                : fmt::format("it had {}, and has {}", sizes(before), sizes(now));
    throw Changed(fmt::format("the log, or an option that reads it, has changed: {}", how));
  }
  if (now.split != before.split) {
    throw Changed(phrase(
        "the split has changed: `split`, `target`, `valid` or `test` holds out other events"));
  }
}

}  // namespace hyperclr
