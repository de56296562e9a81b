// A dense layer. Both ways it is a tile op: see cpu.cpp and cuda.cu.
#pragma once

#include "kernels/common/precision.h"
#include "kernels/elementwise/elementwise.h"

namespace hyperclr {

// y = f(x w + bias). Rows of y past the count may be overwritten.
struct Affine {
  Rows rows;
  Out x;  // only read, but see below
  In w;
  const float* bias;  // optional
  Activation activation;
  Out y;
  // The least precision of the factors of all three products. A device without bf16 keeps fp32.
  Precision precision = Precision::fp32;
};

// With g = dy ⊙ slopes:  dx = g wᵀ,  dw += xᵀ g,  dbias += the sum of g's rows.
// g may replace dy. Rows of x, dy and dx past the count may be overwritten.
struct AffineBackward {
  Affine forward;
  Out dy;
  Sink dx;
  Out dw;
  float* dbias;  // if there is a bias

  template <class At>
  HD typename At::Value g(At at, int32_t r) const {
    const In slopes = forward.activation.slopes;
    return slopes ? at.load(dy[r]) * at.load(slopes[r]) : at.load(dy[r]);
  }
};

}  // namespace hyperclr
