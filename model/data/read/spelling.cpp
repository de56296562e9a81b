#include "model/data/read/spelling.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "model/base/text.h"
#include "model/data/read/numbers.h"

namespace hyperclr {

std::string canonical_id(std::string_view id) {
  std::string text;
  for (const char c : id) {
    if (c != ' ' && c != '"' && c != '\'') text += to_lower(c);
  }
  if (text.starts_with('=') || text.starts_with('+')) text.erase(0, 1);
  std::string number = plain_number(text);
  if (number.empty()) number = text;
  const size_t point = std::min(number.find_first_of(".,"), number.size());
  // Three digits after the mark are a group of thousands, and any other zeros a fraction.
  if (point > 0 && point <= 3 && number.size() == point + 4) {
    number.erase(point, 1);
  } else if (number.find_first_not_of('0', point + 1) == std::string::npos) {
    number.erase(point);
  }
  const size_t sign = number.starts_with('-') ? 1 : 0;
  if (number.size() == sign || !std::ranges::all_of(number.substr(sign), is_digit)) return text;
  return number.erase(sign,
                      std::min(number.find_first_not_of('0', sign), number.size() - 1) - sign);
}

std::vector<Respelling> find_respellings(std::span<const std::string> known,
                                         std::span<const std::string> given) {
  constexpr size_t kSpreadsheetDigits = 15;
  const std::unordered_set<std::string_view> exact(known.begin(), known.end());
  std::unordered_map<std::string, size_t> places;
  for (size_t place = 0; place < known.size(); ++place) {
    std::string form = canonical_id(known[place]);
    places.emplace(form, place);
    if (form.size() <= kSpreadsheetDigits || !std::ranges::all_of(form, is_digit)) continue;
    std::fill(form.begin() + kSpreadsheetDigits, form.end(), '0');
    places.emplace(form, place);
  }
  std::vector<Respelling> found;
  for (size_t place = 0; place < given.size(); ++place) {
    if (exact.contains(given[place])) continue;
    const auto original = places.find(canonical_id(given[place]));
    if (original != places.end()) found.push_back({.known = original->second, .given = place});
  }
  return found;
}

}  // namespace hyperclr
