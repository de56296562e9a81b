#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>

namespace hyperclr {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Charges every second to one phase, so that the phases add up to the whole.
class PhaseClock {
 public:
  using Seconds = std::map<std::string, double>;

  // Returns the phase that this one ends.
  const char* begin(const char* phase) {
    seconds_[phase_] += std::exchange(watch_, {}).seconds();
    return std::exchange(phase_, phase);
  }

  Seconds seconds() {
    begin(phase_);
    return seconds_;
  }

 private:
  const char* phase_ = "setup";
  Stopwatch watch_;
  Seconds seconds_;
};

}  // namespace hyperclr
