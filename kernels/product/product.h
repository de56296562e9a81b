// Dense matrix products. They are tile ops: see cpu.cpp and cuda.cu.
#pragma once

#include "kernels/common/matrix.h"

namespace hyperclr {

// y = x w + bias, or x wᵀ + bias. The sizes are x.width and y.matrix.width, and y's may be odd
// if there is no bias. Rows of y past the count may be overwritten.
struct Product {
  Rows rows;
  In x;
  In w;
  Sink y;
  const float* bias = nullptr;
  bool transposed = false;
};

// dw += xᵀ dy. Rows of x and dy past the count may be set to zero, so neither is const.
struct WeightGradient {
  Rows rows;
  Out x;
  Out dy;
  Out dw;
};

}  // namespace hyperclr
