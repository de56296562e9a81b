// Messages that name options.
#pragma once

#include <fmt/core.h>

#include <string>

namespace hyperclr {

// Spells each `option` or `option=value` as the front end does; see spell_options_with().
std::string with_options_spelt(std::string_view text);

// As fmt::format, for a message that names options. Its arguments stay as they are.
template <class... Arguments>
std::string phrase(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  const fmt::string_view literal = text;
  return fmt::vformat(with_options_spelt({literal.data(), literal.size()}),
                      fmt::make_format_args(arguments...));
}

}  // namespace hyperclr
