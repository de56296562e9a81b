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

}  // namespace

Json evaluation_json(const Evaluation& evaluation, std::span<const int32_t> cutoffs) {
  Json json{{"full", json_of(evaluation.full, cutoffs)},
            {"sampled", json_of(evaluation.shortlist, cutoffs)}};
  if (evaluation.repeated_targets.users() == 0) return json;
  for (const auto& [name, part] : {std::pair{"full_new", &evaluation.new_targets},
                                   std::pair{"full_repeated", &evaluation.repeated_targets}}) {
    if (part->users() > 0) json[name] = json_of(*part, cutoffs);
    json[name]["users"] = part->users();
  }
  return json;
}

}  // namespace hyperclr
