#pragma once

#include "tests/reference/dense.h"

namespace hyperclr::reference {

// Adam (0.9, 0.999, 1e-8) with an average of the weights. The running sums start at zero, and are
// corrected for that when they are read.
struct Adam {
  Dense weights;
  double learning_rate;
  double average_decay;
  int steps = 0;
  Dense means{weights.rows, weights.width};
  Dense variances = means;
  Dense weight_sums = means;
  Dense paces{weights.rows, weights.width, 1};  // each weight's multiple of the learning rate

  void step(const Dense& gradients);
  Dense averages() const;
};

}  // namespace hyperclr::reference
