// Large numbers as spreadsheets and numeric libraries spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hyperclr {

// 1.7102586005E+09 or 1,710,258,600 as plain digits. Empty for any other text, and where the
// number is in doubt: 1.71E+09 may have been rounded, and 351,387 may have a fraction.
std::string plain_number(std::string_view text);

// Whether it has an exponent that reaches past its digits.
bool is_rounded(std::string_view text);

// A finite number with a decimal point or comma. 1,250 is in doubt, and so is none.
std::optional<double> parse_decimal(std::string_view text);

// Its sign matters most, so that is read in every spelling: -2, −2, 2- and (2). A size that is in
// doubt counts as 1, and a cell without a digit as 0.
float parse_quantity(std::string_view text);

}  // namespace hyperclr
