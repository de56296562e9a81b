// Erases users from a run. docs/runs.md says what stays.
#pragma once

#include "model/run/folder.h"

namespace hyperclr {

// Rewrites the folder without these users, in one step. They also stay out of every run that starts
// from it. Returns how many events were erased.
int64_t forget_users(const std::filesystem::path& folder, std::span<const std::string> users,
                     const Note& note);

// For users who have left the log: erases what its split and its reading options, as settled and as
// `asked`, still hold of them, and lists them as forgotten.
void erase_traces(std::span<const std::string> users, Log& log, SplitRecord& split,
                  ReadOptions& asked);

}  // namespace hyperclr
