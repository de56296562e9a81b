#pragma once

#include <stdexcept>

namespace hyperclr {

// The caller asked for something that cannot be: an unknown option, a setting out of range.
// Every other failure is a std::runtime_error. Either message names the cause and the remedy.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A loss or a score was infinite or NaN.
struct NotFinite : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hyperclr
