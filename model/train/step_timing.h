// What the profiler and the benchmarks share.
#pragma once

#include <algorithm>

#include "model/base/stopwatch.h"
#include "model/train/learner.h"

namespace hyperclr {

// From an idle device to the end of `work` on it.
inline double seconds_of(Device& device, const std::function<void()>& work) {
  device.wait();
  const Stopwatch watch;
  work();
  device.wait();
  return watch.seconds();
}

// Keeps a learner on full batches: an epoch's last two are short, so they are left out.
class FullBatches {
 public:
  explicit FullBatches(Learner& learner) : learner_(learner) {}

  // Call this before each step.
  void advance() {
    if (left_ == 0) {
      steps_ = learner_.start_epoch();
      left_ = std::max(1, steps_ - 2);
    }
    --left_;
  }

  double events_a_step() const { return static_cast<double>(learner_.events_an_epoch()) / steps_; }

 private:
  Learner& learner_;
  int32_t steps_ = 0;  // of an epoch
  int32_t left_ = 0;
};

}  // namespace hyperclr
