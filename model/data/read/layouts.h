// Columns that are known beforehand: from the options, a public layout or an earlier file.
#pragma once

#include "model/data/read/options.h"
#include "model/data/read/origin.h"
#include "model/data/read/table.h"

namespace hyperclr {

// --columns comes first, then a public layout, then the precedent. What stays empty is left to
// the header's usual names.
Columns known_columns(const Origin& origin, const LogTable& table, const ReadOptions& options);

// Whether the table is laid out like an earlier one, so that column numbers mean the same.
bool follows_precedent(const LogTable& table, const Precedent& precedent);

// For a message: the public layouts that the table could be, as options, or an empty text.
std::string layout_advice(const LogTable& table);

}  // namespace hyperclr
