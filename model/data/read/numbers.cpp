#include "model/data/read/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/base/text.h"

namespace hyperclr {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

struct Scientific {
  std::string_view whole;
  std::string_view fraction;
  size_t exponent = 0;
};

std::optional<Scientific> parse_scientific(std::string_view text) {
  Scientific number{.whole = take_digits(text)};
  if (take(text, ".") || take(text, ",")) number.fraction = take_digits(text);
  if (number.whole.size() != 1 || !(take(text, "e") || take(text, "E"))) return std::nullopt;
  take(text, "+");
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number.exponent);
  return error == std::errc() && stop == text.data() + text.size() ? std::optional(number)
                                                                   : std::nullopt;
}

// Only numbers as large as a date: beside smaller ones, some would have a single separator.
std::string ungrouped(std::string_view text) {
  constexpr size_t kDateDigits = 8;
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3) return {};
  for (const std::string_view separator : {",", ".", "'", " ", "\u00a0", "\u202f"}) {
    if (!text.starts_with(separator)) continue;
    while (take(text, separator)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return {};
      digits += group;
    }
    return digits.size() < kDateDigits ? "" : digits.append(text);
  }
  return {};
}

}  // namespace

std::string plain_number(std::string_view text) {
  const auto number = parse_scientific(text);
  if (!number) return ungrouped(text);
  const auto [whole, fraction, exponent] = *number;
  if (exponent > fraction.size()) return {};
  return std::string(whole).append(fraction).insert(whole.size() + exponent, 1, '.');
}

bool is_rounded(std::string_view text) {
  const auto number = parse_scientific(text);
  return number && number->exponent > number->fraction.size();
}

float parse_quantity(std::string_view text) {
  constexpr double kLargest = 1e9;
  if (!has_digit(text)) return 0;
  take(text, "'");  // a spreadsheet's mark for text
  const bool negative =
      take(text, "-") || take(text, "\u2212") || take(text, "(") || text.ends_with('-');
  if (text.ends_with(')') || text.ends_with('-')) text.remove_suffix(1);
  const double size = std::min(std::abs(parse_decimal(trimmed(text)).value_or(1)), kLargest);
  return static_cast<float>(negative ? -size : size);
}

std::optional<double> parse_decimal(std::string_view text) {
  take(text, "+");
  std::string digits(text);
  const size_t comma = digits.find(',');
  if (comma != std::string::npos && comma + 4 != digits.size()) digits[comma] = '.';
  double value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace hyperclr
