// Two dense layers in a row. A CPU fuses them in cpu.cpp, and a GPU as links of a chain.
#pragma once

#include "kernels/product/product.h"

namespace hyperclr {

// y = gelu(x w₁ + b₁) w₂ + b₂, as wide as x. The hidden layer, its slopes and its gradient are
// dense working memory, whose contents are up to the back end. Without slopes, no backward pass may
// follow.
struct FeedForward {
  Affine widen;
  Affine narrow;

  template <class Device>
  void unfused(Device& device) const {
    device.run(widen);
    device.run(narrow);
  }
};

struct FeedForwardBackward {
  AffineBackward widen;
  AffineBackward narrow;

  template <class Device>
  void unfused(Device& device) const {
    device.run(narrow);
    device.run(widen);
  }
};

}  // namespace hyperclr
