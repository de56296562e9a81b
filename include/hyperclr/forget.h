// Erasing users from a run. docs/runs.md says what the weights may still reflect.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "monitor.h"

namespace hyperclr {

// Erases the users from a finished run, in place, and keeps them out of every run that starts from
// it. Returns how many events it erased. A model that is already loaded stays as it was.
int64_t forget(const std::filesystem::path& folder, const std::vector<std::string>& users,
               const Monitor& monitor = {});

}  // namespace hyperclr
