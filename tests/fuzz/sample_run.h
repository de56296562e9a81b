// Tiny runs of any model, and edits to them that keep every checksum right.
#pragma once

#include <string_view>

#include "model/run/checkpoint.h"
#include "model/run/folder.h"

namespace hyperclr::fuzz {

// The users u0 to u11 and the items i0 to i9, with times.
const Dataset& sample_data();

// The files of a run on them, and a checkpoint from its second epoch.
const RunFiles& sample_run(const std::string& model);

// Applies a line "FILE VERB TARGET PLACE VALUE". Any other word than those below counts as one of
// them, so that every line is an edit.
//
//   model set prior.columns 3 -1      changes a number of an array
//   model resize blend.older 2        gives it that many rows
//   model reshape tables.views 8      gives it that width
//   model drop user_rows
//   config set /settings/dim 0 32     changes JSON, by its pointer: also in ids and record
//   config drop /ties
//   histories splice - 8 text         overwrites bytes from that place on
void edit(RunFiles& files, std::string_view line);

// Writes the files, after making their checksums right again.
void forge(RunFiles files, const std::filesystem::path& folder);

}  // namespace hyperclr::fuzz
