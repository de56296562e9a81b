#include "model/data/read/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/limits.h"
#include "model/data/read/numbers.h"
#include "model/data/read/origin.h"

namespace hyperclr {
namespace {

constexpr size_t kSpreadsheetDigits = 15;

constexpr std::string_view kKeepAsText = "export the column again as text, with all its digits";

bool is_long_number(std::string_view id) {
  return id.size() > kSpreadsheetDigits && std::ranges::all_of(id, is_digit);
}

// 4.00638E+12, or a float with more digits than a double holds. A bare 5E10 may be a code.
bool is_rounded_id(std::string_view id) {
  if (id.size() < 4 || !is_digit(id.front())) return false;
  if (id.size() > 18 && id.ends_with(".0")) return is_long_number(id.substr(0, id.size() - 2));
  if (id[1] != '.' && id[1] != ',' && id[2] != '+') return false;
  return is_rounded(id) || plain_number(id).size() > kSpreadsheetDigits + 2;
}

// In lower case, without spaces and quotes. Every accented Latin letter becomes one sign, whether
// its accent is part of it or follows it, as on a Mac.
std::string folded(std::string_view id) {
  constexpr char kAccented = '\1';
  std::string text;
  for (size_t at = 0; at < id.size(); ++at) {
    const std::string_view pair = id.substr(at, 2);
    if (pair >= "\u00c0" && pair <= "\u017f") {
      text += kAccented;
      ++at;
    } else if (pair >= "\u0300" && pair <= "\u036f" && !text.empty()) {
      text.back() = kAccented;
      ++at;
    } else if (pair == "\u00a0") {
      ++at;
    } else if (id[at] != ' ' && id[at] != '"' && id[at] != '\'') {
      text += to_lower(id[at]);
    }
  }
  return text;
}

}  // namespace

bool is_missing(std::string_view cell) {
  static constexpr std::string_view kInBrackets[] = {
      "not set", "not provided", "not available", "none",    "null",  "nil",           "na",
      "blank",   "empty",        "missing",       "unknown", "other", "object object", "undefined"};
  static constexpr std::string_view kMarkers[] = {"\\N",    "NULL",  "N/A",     "n/a",    "#N/A",
                                                  "#NULL!", "#REF!", "#VALUE!", "#NAME?", "#NV"};
  if (cell.empty()) return true;
  if (is_digit(cell.front()) || (is_letter(cell.front()) && to_lower(cell.front()) != 'n'))
    return false;
  if (cell.size() > 2 && (cell.front() == '(' || cell.front() == '<' || cell.front() == '[')) {
    return std::ranges::any_of(kInBrackets, [&](std::string_view word) {
      return std::ranges::equal(cell.substr(1, cell.size() - 2), word, {}, to_lower);
    });
  }
  return cell.size() <= 7 && std::ranges::count(kMarkers, cell) > 0;
}

void check_id(std::string_view role, std::string_view id) {
  if (id.size() > kMaxIdBytes) {
    throw BadRow(fmt::format("the {} id {} is longer than the limit of {} bytes; check its column",
                             role, excerpt(id), kMaxIdBytes));
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (!std::ranges::all_of(id, is_plain) && !is_printable(id)) {
    throw BadRow(
        phrase("the {} id {} holds a control character or is not UTF-8; correct it, or give "
               "the file's `encoding`, such as cp1252",
               role, excerpt(id)));
  }
  if (is_rounded_id(id)) {
    throw BadRow(fmt::format("the {} id {} is a rounded number, which merges different {}s; {}",
                             role, excerpt(id), role, kKeepAsText));
  }
}

void check_long_numbers(std::string_view role, std::span<const std::string> ids) {
  constexpr size_t kBeyondChance = 8;
  size_t zeros = 0;
  std::string_view example;  // with all 15 digits in use, unlike a round number
  for (const std::string_view id : ids) {
    if (!is_long_number(id) || id.front() == '0') continue;
    if (id.find_first_not_of('0', kSpreadsheetDigits) != std::string_view::npos) return;
    zeros += id.size() - kSpreadsheetDigits;
    if (id[kSpreadsheetDigits - 1] != '0') example = id;
  }
  if (zeros < kBeyondChance || example.empty()) return;
  throw std::runtime_error(
      fmt::format("{} ids such as {} are rounded to {} digits, which merges different {}s; {}",
                  role, excerpt(example), kSpreadsheetDigits, role, kKeepAsText));
}

std::string canonical_id(std::string_view id) {
  std::string text = folded(id);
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
  const std::unordered_set<std::string_view> exact(known.begin(), known.end());
  std::unordered_map<std::string, size_t> places;
  for (size_t place = 0; place < known.size(); ++place) {
    std::string form = canonical_id(known[place]);
    places.emplace(form, place);
    if (!is_long_number(form)) continue;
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
