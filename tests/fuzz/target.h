// What the fuzz targets share. A target may refuse any input, but only with a clean message.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string_view>

#include "model/base/text.h"

namespace hyperclr::fuzz {

// Each target defines this.
void try_input(std::string_view input);

inline void require(bool holds, std::string_view promise, std::string_view detail = "") {
  if (holds) return;
  std::cerr << "Broken promise: " << promise << ": " << escaped(detail) << '\n';
  std::abort();
}

inline void check_message(std::string_view text) {
  require(!text.empty() && is_printable(text), "a message is safe for a terminal", text);
}

// False if the call was refused. Any other exception, bad_alloc too, ends the program.
template <class Call>
bool accepted(Call call) {
  try {
    call();
    return true;
  } catch (const std::runtime_error& error) {
    check_message(error.what());
    return false;
  }
}

// Takes the text up to the first separator, and that too.
inline std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + separator.size(), text.size()));
  return part;
}

// A folder that lasts as long as the program.
inline const std::filesystem::path& scratch() {
  static const struct Folder {
    Folder() {
      std::string pattern = std::filesystem::temp_directory_path() / "hyperclr-fuzz-XXXXXX";
      require(mkdtemp(pattern.data()) != nullptr, "there is a folder to write in", pattern);
      path = pattern;
    }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::filesystem::path path;
  } folder;
  return folder.path;
}

inline std::filesystem::path saved(std::string_view name, std::string_view bytes) {
  std::ofstream(scratch() / name, std::ios::binary) << bytes;
  return scratch() / name;
}

}  // namespace hyperclr::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): one file a program.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hyperclr::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
