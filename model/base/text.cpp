#include "model/base/text.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <atomic>

#include "model/base/phrase.h"

namespace hyperclr {
namespace {

constexpr size_t kExcerptBytes = 60;

std::atomic<OptionSpelling> option_spelling = nullptr;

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

void split_words(std::string_view text, std::vector<std::string_view>& words, char blank) {
  words.clear();
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    const auto end = std::ranges::find_if(text, [&](char c) { return c == blank || c == '\t'; });
    words.push_back(trimmed({text.begin(), end}));
  }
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

std::string as_argument(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("_-.:").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string(text);
  std::string quoted = "'";
  for (const char c : escaped(text)) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

void spell_options_with(OptionSpelling spelling) { option_spelling = spelling; }

std::string with_options_spelt(std::string_view text) {
  const OptionSpelling spell = option_spelling;
  std::string spelt;
  while (spell != nullptr && std::ranges::count(text, '`') >= 2) {
    const size_t start = text.find('`') + 1;
    const std::string_view quoted = text.substr(start, text.find('`', start) - start);
    const std::string_view option = quoted.substr(0, quoted.find('='));
    spelt += text.substr(0, start - 1);
    spelt += spell(option, quoted.substr(std::min(option.size() + 1, quoted.size())));
    text.remove_prefix(start + quoted.size() + 1);
  }
  return spelt += text;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hyperclr
