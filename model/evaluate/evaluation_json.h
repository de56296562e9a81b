#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/evaluate/evaluation.h"

namespace hyperclr {

// The groups of scores, as metrics.json holds them.
nlohmann::ordered_json evaluation_json(const Evaluation& evaluation,
                                       std::span<const int32_t> cutoffs = Metrics::kCutoffs);

}  // namespace hyperclr
