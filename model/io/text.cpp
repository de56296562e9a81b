#include "model/io/text.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <algorithm>

namespace hyperclr {
namespace {

constexpr size_t kExcerptBytes = 60;

struct Character {
  std::string_view bytes;
  bool printable;
};

Character take_character(std::string_view& text) {
  size_t size = 0;
  UChar32 code = 0;  // negative for invalid bytes
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT(text.data(), size, text.size(), code);
  const Character taken{text.substr(0, size), code >= 0x20 && (code < 0x7f || code > 0x9f)};
  text.remove_prefix(size);
  return taken;
}

}  // namespace

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_printable(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text).printable) return false;
  }
  return true;
}

std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [bytes, printable] = take_character(text);
    if (printable) {
      safe += bytes;
    } else if (bytes == "\t") {
      safe += "\\t";
    } else {
      for (const char byte : bytes) safe += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    }
  }
  return safe;
}

std::string excerpt(std::string_view text) {
  std::string_view rest = text;
  while (!rest.empty() && text.size() - rest.size() < kExcerptBytes) take_character(rest);
  text.remove_suffix(rest.size());
  return fmt::format("'{}{}'", escaped(text), rest.empty() ? "" : "...");
}

}  // namespace hyperclr
