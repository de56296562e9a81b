// What may be an id, and how spreadsheets and data frames respell ids.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

// Whether the cell is empty or a marker of nothing, such as \N or (not set). A word that could be
// an id, such as nan, is none.
bool is_missing(std::string_view cell);

// Throws BadRow for an id that is too long, unprintable or rounded.
void check_id(std::string_view role, std::string_view id);

// Fails if the long numbers among a log's distinct ids have all been cut to 15 digits.
void check_long_numbers(std::string_view role, std::span<const std::string> ids);

// What respelling leaves of an id. It ignores letter case, how accents are stored, spaces, quotes
// around the id and, in a number, leading zeros, an empty fraction, an exponent and thousands
// separators.
std::string canonical_id(std::string_view id);

struct Respelling {
  size_t known;  // a place in `known`
  size_t given;  // a place in `given`
};

// The given ids that are not known, but are a known one respelled: 7 for 000007, 11.0 for 11, or a
// long number that a spreadsheet cut to 15 digits.
std::vector<Respelling> find_respellings(std::span<const std::string> known,
                                         std::span<const std::string> given);

}  // namespace hyperclr
