// Every failure is a std::runtime_error whose message names the cause and the remedy, or a
// std::bad_alloc. These are the ones that a caller may want to tell apart.
#pragma once

#include <stdexcept>

namespace hyperclr {

// The caller asked for something that cannot be: an unknown option, a setting out of range.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The run has no such user or item.
struct UnknownId : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A loss or a score was infinite or NaN.
struct NotFinite : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The caller asked the work to stop. A training can be resumed from its folder.
struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hyperclr
