// The ' that keeps a spreadsheet from taking a cell for a formula.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace hyperclr {

// Whether the text starts like a formula, or with the mark itself.
bool needs_mark(std::string_view text);

std::string_view without_mark(std::string_view cell);

// Whether the header is one under which we write marks. Under any other, a ' is part of the id.
bool has_marks(std::span<const std::string> header);

}  // namespace hyperclr
