// Small operations on UTF-8 text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "include/hyperclr/messages.h"

namespace hyperclr {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }

bool has_digit(std::string_view text);

// Without the spaces and tabs around it.
constexpr std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Replaces `words` by the pieces of the text between tabs and `blank`s, trimmed.
void split_words(std::string_view text, std::vector<std::string_view>& words, char blank = ' ');

// Text from a file, for an option that a message suggests: a shell would take it as one word.
std::string as_argument(std::string_view text);

}  // namespace hyperclr
