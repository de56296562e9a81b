// What a log holds, and how it was understood.
#pragma once

#include <iosfwd>

#include "model/data/log.h"

namespace hyperclr {

// A name and its value on each line. The log has at least one event.
void write_stats(const Log& log, std::ostream& out);

}  // namespace hyperclr
