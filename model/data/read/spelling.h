// Ids as spreadsheets and data frames respell them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hyperclr {

// What respelling leaves of an id. It ignores letter case, spaces, quotes around the id and, in a
// number, leading zeros, an empty fraction, an exponent and thousands separators.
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
