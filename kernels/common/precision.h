// The number format of a product's inputs. Its sums are always fp32.
#pragma once

#include <cstring>

#include "kernels/common/portable.h"

namespace hyperclr {

// Every device runs both. One without bf16 arithmetic multiplies in fp32, and rounds the inputs
// first unless the op allows more precision.
enum class Precision { fp32, bf16 };

// To the nearest number with 8 significant bits; a tie goes to the even one.
HD float round_to_bf16(float x) {
  uint32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  bits = (bits + 0x7fffU + (bits >> 16 & 1)) & 0xffff0000U;
  float rounded = 0;
  memcpy(&rounded, &bits, sizeof bits);
  return x == x ? rounded : x;  // the carry could turn a NaN into a number
}

}  // namespace hyperclr
