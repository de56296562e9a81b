// One reader for each format. Each adds the events of a file, and the layout that it found.
#pragma once

#include "include/hyperclr/source.h"
#include "model/data/read/event_collector.h"
#include "model/data/read/event_types.h"
#include "model/data/read/row_filter.h"
#include "model/data/read/table.h"
#include "model/data/read/text_file.h"

namespace hyperclr {

// What the readers of all files of one log share.
struct Reading {
  const ReadOptions& options;
  Note note;
  bool whole_histories = false;  // whether a row that lists a history stays a history of its own

  EventCollector events;
  RowTallies tallies;
  std::vector<Layout> layouts;  // one for each file
  EventTypes types{options.precedent.event_types};
};

// "user item item ...", a user on each line.
void read_lines(TextFile& file, Reading& reading);

// "user item", an event on each line.
void read_pairs(TextFile& file, Reading& reading);

void read_csv(TextFile& file, const LogTable& table, Reading& reading);
void read_jsonl(TextFile& file, Reading& reading);
void read_parquet(RawFile& raw, Reading& reading);

// Chooses among them, by the options or by what the file holds.
void read_any_format(const std::filesystem::path& path, Reading& reading);

// How messages name it.
constexpr std::string_view kFrameName = "the frame";
void read_frame(const Frame& frame, Reading& reading);

}  // namespace hyperclr
