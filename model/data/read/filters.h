// The filters that work on whole histories. --where works on rows: see row_filter.h.
#pragma once

#include "model/data/log.h"
#include "model/data/read/origin.h"

namespace hyperclr {

// Applies them in the order of their fields, and says what each dropped. Users and items that are
// left without events lose their numbers.
void apply_filters(Log& log, const Filters& filters, const Note& note);

// Points out a user who is probably many people, such as "guest", and an item such as "nan".
void note_placeholders(const Log& log, const Note& note);

// Points out a log in which many rows stand twice.
void note_doubles(const Log& log, const Note& note);

}  // namespace hyperclr
