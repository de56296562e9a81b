// A condition of --where, ready to test cells.
#pragma once

#include <optional>

#include "model/data/read/options.h"

namespace hyperclr {

class Condition {
 public:
  // Throws UsageError if <, <=, > or >= has anything but one number or one date to compare with.
  Condition(Where where, DateOrder order);

  // A missing value is neither less nor more than any other. Throws BadRow for any other cell that
  // cannot be compared.
  bool holds(std::string_view cell) const;

 private:
  std::optional<double> value_of(std::string_view text) const;

  Where where_;  // with sorted values
  DateOrder order_;
  bool compares_dates_ = false;
  double bound_ = 0;
};

}  // namespace hyperclr
