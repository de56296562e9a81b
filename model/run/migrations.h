// Brings what an earlier release stored up to the current format, so that no other code knows of
// older ones.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace hyperclr {

inline constexpr int kFormatVersion = 5;

// Each takes the `format` that its input was written in.

// A config.json, or a checkpoint's record. Both hold "settings" and a "request".
nlohmann::ordered_json migrate_record(nlohmann::ordered_json record, int format);
// The bytes of model.safetensors.
std::string migrate_model(std::string bytes, int format);

}  // namespace hyperclr
