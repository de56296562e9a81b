#include "kernels/cuda/uses.h"

#include <algorithm>

namespace hyperclr::cuda {

Uses::Conflict Uses::conflict_with(const Uses& other) const {
  if (spans_.empty() || other.spans_.empty()) return Conflict::across_rows;
  Conflict worst = Conflict::none;
  for (const Span& a : spans_) {
    for (const Span& b : other.spans_) {
      const bool overlap = a.begin < b.begin + b.bytes && b.begin < a.begin + a.bytes;
      if (!overlap || !(a.written || b.written)) continue;
      const size_t first_rows =
          std::max(a.begin + a.row_bytes, b.begin + b.row_bytes) - std::min(a.begin, b.begin);
      if (a.stride != b.stride || first_rows > a.stride) return Conflict::across_rows;
      worst = Conflict::within_rows;
    }
  }
  return worst;
}

}  // namespace hyperclr::cuda
