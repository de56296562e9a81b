// Chooses the columns that hold the user, the item, the time and the details of an event.
#pragma once

#include <optional>

#include "model/data/read/origin.h"
#include "model/data/read/table.h"

namespace hyperclr {

struct ChosenColumns {
  size_t user = 0;
  size_t item = 0;
  std::optional<size_t> time;
  std::optional<size_t> time_of_day;  // where `time` holds only the date
  std::optional<size_t> visit;        // a session column that an unasked user column won against
  std::optional<size_t> type;
  std::optional<size_t> basket;
  std::optional<size_t> quantity;
};

// Never guesses: where the table leaves doubt, this fails and names the option to give.
ChosenColumns choose_columns(const Origin& origin, const LogTable& table, const Columns& wanted,
                             const Note& note);

}  // namespace hyperclr
