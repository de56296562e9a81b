// JSON that people write or may edit: settings, and the records of a run.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace hyperclr {

constexpr int kMaxJsonDepth = 16;
constexpr size_t kMaxJsonKeys = 10'000;

// Allows comments. Throws a std::runtime_error that names the cause, also for a repeated key.
nlohmann::ordered_json parse_json(std::string_view text);

}  // namespace hyperclr
