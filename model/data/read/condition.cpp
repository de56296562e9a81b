#include "model/data/read/condition.h"

#include <algorithm>
#include <utility>

#include "include/hyperclr/errors.h"
#include "model/base/phrase.h"
#include "model/base/text.h"
#include "model/data/read/numbers.h"
#include "model/data/read/spelling.h"
#include "model/data/read/time_column.h"

namespace hyperclr {

Condition::Condition(Where where, DateOrder order) : where_(std::move(where)), order_(order) {
  std::ranges::sort(where_.values);
  if (where_.comparison == Comparison::equal || where_.comparison == Comparison::unequal) return;
  compares_dates_ = !parse_decimal(where_.values.front());
  const auto bound = value_of(where_.values.front());
  if (!bound || where_.values.size() > 1) {
    throw UsageError(phrase(
        "`where` compares column {} with one number or date; write it like 19.5 or 2024-03-12",
        excerpt(where_.column)));
  }
  bound_ = *bound;
}

bool Condition::holds(std::string_view cell) const {
  const Comparison comparison = where_.comparison;
  if (comparison == Comparison::equal || comparison == Comparison::unequal) {
    return std::ranges::binary_search(where_.values, cell, std::less<std::string_view>()) ==
           (comparison == Comparison::equal);
  }
  const auto value = value_of(cell);
  if (!value && is_missing(cell)) return false;
  if (!value) {
    throw BadRow(phrase("`where` cannot compare {} in column {}; write it like {}", excerpt(cell),
                        excerpt(where_.column),
                        compares_dates_ ? phrase("2024-03-12, or give `date_order`") : "1234.5"));
  }
  if (*value == bound_) {
    return comparison == Comparison::at_most || comparison == Comparison::at_least;
  }
  return (*value < bound_) == (comparison == Comparison::less || comparison == Comparison::at_most);
}

std::optional<double> Condition::value_of(std::string_view text) const {
  if (!compares_dates_) return parse_decimal(text);
  try {
    return static_cast<double>(parse_time(text, order_));
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace hyperclr
