// How the library words its errors and notes, for a program that shows them beside its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hyperclr {

// A message names an option by its field, as `init_from`, or with a value, as `device=cpu` or
// `refit=false`. A front end with other names gives a function that spells those two parts; `value`
// may be empty. It then holds for the whole process, until a null one takes its place. Text from a
// user or a file never passes through it.
using OptionSpelling = std::string (*)(std::string_view option, std::string_view value);
void spell_options_with(OptionSpelling spelling);

// Whether the text is valid UTF-8 and holds no control character.
bool is_printable(std::string_view text);

// Safe for a terminal: control characters and invalid bytes become \xNN.
std::string escaped(std::string_view text);

// Text from a file, for a message: shortened, escaped and in quotes.
std::string excerpt(std::string_view text);

// "1 row" or "2 rows".
std::string counted(int64_t count, std::string_view noun);

}  // namespace hyperclr
