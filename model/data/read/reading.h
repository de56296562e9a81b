// What the readers of all files of one log share.
#pragma once

#include <vector>

#include "model/data/read/event_collector.h"
#include "model/data/read/options.h"
#include "model/data/read/origin.h"
#include "model/data/read/row_filter.h"

namespace hyperclr {

struct Reading {
  const ReadOptions& options;
  Note note;
  bool whole_histories = false;  // whether a row that lists a history stays a history of its own

  EventCollector events;
  RowTallies tallies;
  std::vector<Layout> layouts;  // one for each file
};

}  // namespace hyperclr
