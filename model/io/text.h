// Small operations on UTF-8 text.
#pragma once

#include <string>
#include <string_view>

namespace hyperclr {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

bool has_digit(std::string_view text);

// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);

// Whether the text is valid UTF-8 and holds no control character.
bool is_printable(std::string_view text);

// Safe for a terminal: control characters and invalid bytes become \xNN.
std::string escaped(std::string_view text);

// Text from a file, for a message: shortened, escaped and in quotes.
std::string excerpt(std::string_view text);

}  // namespace hyperclr
