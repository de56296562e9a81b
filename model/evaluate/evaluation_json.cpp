#include "model/evaluate/evaluation_json.h"

#include <nlohmann/json.hpp>

namespace hyperclr {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Metrics& metrics, std::span<const int32_t> cutoffs) {
  Json json;
  for (const int k : cutoffs) json["hr@" + std::to_string(k)] = metrics.hr(k);
  for (const int k : cutoffs) json["ndcg@" + std::to_string(k)] = metrics.ndcg(k);
  json["mrr"] = metrics.mrr();
  return json;
}

Json sizes_of(const Metrics& metrics) {
  const auto [low, high] = interval_of(metrics.ndcg_by_user(10));
  return {{"users", metrics.users()}, {"targets", metrics.targets()}, {"interval", {low, high}}};
}

template <class Describe>
void add_parts(const Evaluation& evaluation, Json& json, Describe describe) {
  const auto add = [&](Json& to, const Metrics& part) {
    if (part.users() > 0) to = describe(part);
    to["users"] = part.users();
    if (part.users() > 0) to.update(sizes_of(part));
  };
  if (evaluation.repeated_targets.users() > 0) {
    add(json["full_new"], evaluation.new_targets);
    add(json["full_repeated"], evaluation.repeated_targets);
  }
  if (evaluation.unseen_targets.users() > 0) add(json["full_unseen"], evaluation.unseen_targets);
  for (const auto& [type, part] : evaluation.by_type) add(json["full_by_type"][type], part);
}

}  // namespace

Json evaluation_json(const Evaluation& evaluation, std::span<const int32_t> cutoffs) {
  Json json{{"full", json_of(evaluation.full, cutoffs)},
            {"sampled", json_of(evaluation.shortlist, cutoffs)}};
  json["full"].update(sizes_of(evaluation.full));
  add_parts(evaluation, json, [&](const Metrics& part) { return json_of(part, cutoffs); });
  return json;
}

Json rules_json(std::span<const RuleScores> rules) {
  const auto at_ten = [](const Metrics& metrics) {
    return Json{{"ndcg@10", metrics.ndcg(10)}, {"hr@10", metrics.hr(10)}};
  };
  Json json;
  for (const auto& [name, scores, ranks] : rules) {
    json[name] = at_ten(scores.full);
    json[name].update(sizes_of(scores.full));
    add_parts(scores, json[name], at_ten);
  }
  return json;
}

Json estimate_json(const Sums& users) {
  const auto [low, high] = interval_of(users);
  return {{"ndcg@10", users.mean()},
          {"users", static_cast<int64_t>(users.users)},
          {"interval", {low, high}}};
}

}  // namespace hyperclr
