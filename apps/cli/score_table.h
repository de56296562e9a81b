#pragma once

#include <nlohmann/json_fwd.hpp>

namespace hyperclr {

// Prints a model's NDCG@10 beside the rules', with its interval and by part of the targets. Both
// are objects of metrics.json.
void print_beside_rules(const nlohmann::ordered_json& model, const nlohmann::ordered_json& rules);

}  // namespace hyperclr
