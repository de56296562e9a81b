#include "model/data/sparse.h"

namespace hyperclr {

Sparse transposed(const Sparse& matrix, int32_t width) {
  Sparse result;
  result.offsets = group_by_key(width, result.columns, [&](auto visit) {
    for (int32_t r = 0; r < matrix.rows(); ++r) {
      for (const int32_t column : matrix.row(r)) visit(column, r);
    }
  });
  return result;
}

}  // namespace hyperclr
