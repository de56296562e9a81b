// An interaction log in memory.
#pragma once

#include <string>
#include <vector>

#include "model/data/events.h"
#include "model/data/read/options.h"

namespace hyperclr {

struct Log {
  std::vector<std::string> user_ids;  // in order of first appearance
  std::vector<std::string> item_ids;  // in order of a seeded hash, which says nothing of the log
  Histories histories;
  bool ties_shuffled = false;
  bool whole_histories = false;  // each is one row's list and target, so user ids may repeat
  ReadOptions reading;           // reads the same files again, or later ones alike

  // Type n has the name at place n - 1. A later log that is read alike keeps the numbers.
  const std::vector<std::string>& type_names() const { return reading.precedent.event_types; }
};

}  // namespace hyperclr
