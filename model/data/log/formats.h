// One reader for each format. Each adds the events of a file, or fails at its first broken row.
#pragma once

#include "model/data/log/events.h"
#include "model/data/log/read.h"
#include "model/data/log/text_file.h"

namespace hyperclr {

// "user item item ...", a user on each line.
void read_lines(TextFile& file, Events& events);

// "user item", an event on each line.
void read_pairs(TextFile& file, Events& events);

void read_csv(TextFile& file, const ReadOptions& options, Events& events, const Note& note);

}  // namespace hyperclr
