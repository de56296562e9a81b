// Where rows come from, as messages name it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "include/hyperclr/monitor.h"

namespace hyperclr {

// A fault in one row, from code that does not know where the row stands. The reader adds that.
struct BadRow : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Origin {
  std::string name;  // the path, fit for a message
  std::string_view unit = "line";

  std::string place(int64_t line) const { return std::string(unit) + " " + std::to_string(line); }

  [[noreturn]] void fail(std::string_view problem) const {
    throw std::runtime_error(name + ": " + std::string(problem));
  }

  // Line 0 stands for the whole file.
  [[noreturn]] void fail(int64_t line, std::string_view problem) const {
    if (line == 0) fail(problem);
    throw std::runtime_error(name + ", " + place(line) + ": " + std::string(problem));
  }
};

}  // namespace hyperclr
