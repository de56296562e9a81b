#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace hyperclr {

// An option of the library as the programs take it: `device=cpu` is --device cpu.
inline std::string spell_as_flag(std::string_view option, std::string_view value) {
  if (value == "false") return spell_as_flag("no_" + std::string(option), "");
  if (option == "settings") option = "set";
  if (option == "drop_users" || option == "drop_items") option.remove_suffix(1);
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return value.empty() || value == "true" ? flag : flag.append(" ").append(value);
}

}  // namespace hyperclr
