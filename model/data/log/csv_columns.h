// Chooses the columns that hold the user, the item and the time.
#pragma once

#include <optional>

#include "model/data/log/csv_table.h"
#include "model/data/log/read.h"
#include "model/data/log/text_file.h"

namespace hyperclr {

// Counted from 0.
struct CsvColumns {
  size_t user = 0;
  size_t item = 0;
  std::optional<size_t> time;
  std::optional<size_t> time_of_day;  // where `time` holds only the date
};

// Never guesses: where the table leaves doubt, this fails and names the option to give.
CsvColumns choose_columns(const TextFile& file, const CsvTable& table, const Columns& wanted,
                          const Note& note);

}  // namespace hyperclr
