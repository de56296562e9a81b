// Writing a log as text.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "model/data/log.h"

namespace hyperclr {

// An id as a CSV cell that a spreadsheet takes for text. One that starts like a formula or with '
// gets a ' in front, so dropping a leading ' gives the id back.
std::string spreadsheet_cell(const std::string& id);

// A user on each line: the id, then the items from the oldest, parted by tabs.
void write_sequences(const Log& log, std::ostream& out);

// CSV with the header user_id,item_id,timestamp, which reads back as the same log. No times, no
// third column. If an id needs a spreadsheet's mark, the first two names bear one too.
void write_csv(const Log& log, std::ostream& out);

// The same into a file, which appears whole or not at all.
void save_csv(const Log& log, const std::filesystem::path& path);

}  // namespace hyperclr
