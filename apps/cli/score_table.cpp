#include "apps/cli/score_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

// Each is a title and the path to its scores.
std::vector<std::pair<std::string, Json::json_pointer>> parts_of(const Json& model) {
  std::vector<std::pair<std::string, Json::json_pointer>> parts;
  for (const std::string title : {"new", "repeated", "unseen"}) {
    const Json::json_pointer path("/full_" + title);
    if (model.contains(path / "targets")) parts.emplace_back(title, path);
  }
  const Json types = model.value("full_by_type", Json::object());
  for (const auto& [type, scores] : types.items()) {
    parts.emplace_back(type, Json::json_pointer("/full_by_type") / type);
  }
  return parts;
}

}  // namespace

void print_beside_rules(const Json& model, const Json& rules) {
  const Json& full = model.at("full");
  if (!full.contains("ndcg@10")) return;
  const auto parts = parts_of(model);
  const auto print_row = [&](std::string_view name, std::string_view all, std::string_view interval,
                             auto cell) {
    std::string row = fmt::format("{:<15}{:>8}{:>18}", name, all, interval);
    for (const auto& [title, path] : parts) {
      row += fmt::format("  {:>{}}", cell(title, path), std::max<size_t>(title.size(), 6));
    }
    fmt::print("{}\n", row.substr(0, row.find_last_not_of(' ') + 1));
  };
  const auto score = [](const Json& value) { return fmt::format("{:.4f}", value.get<double>()); };
  const auto print_scores = [&](std::string_view name, const Json& all, const Json& by_part) {
    const Json& interval = all.at("interval");
    print_row(name, score(all.at("ndcg@10")), score(interval[0]) + " to " + score(interval[1]),
              [&](auto&, auto& path) { return score(by_part.at(path / "ndcg@10")); });
  };
  fmt::print("\n");
  print_row("test NDCG@10", "all", "95% interval", [](auto& title, auto&) { return title; });
  print_scores("model", full, model);
  for (const auto& [name, scores] : rules.items()) print_scores(name, scores, scores);
  print_row("users", full.at("users").dump(), "",
            [&](auto&, auto& path) { return model.at(path / "users").dump(); });
}

}  // namespace hyperclr
