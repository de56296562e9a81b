#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/evaluate/rules.h"

namespace hyperclr {

// The groups of scores, as metrics.json holds them.
nlohmann::ordered_json evaluation_json(const Evaluation& evaluation,
                                       std::span<const int32_t> cutoffs = Metrics::kCutoffs);

// For each rule, its NDCG@10 and HR@10, in all and by part.
nlohmann::ordered_json rules_json(std::span<const RuleScores> rules);

// The mean of users' NDCG@10, its interval and their number.
nlohmann::ordered_json estimate_json(const Sums& users);

}  // namespace hyperclr
