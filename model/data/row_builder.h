// Builds a sparse matrix with a row for each item, on several threads.
#pragma once

#include "kernels/common/portable.h"
#include "model/base/parallel.h"

namespace hyperclr {

// rows_of(thread, first, end) gives a Matrix of those rows. A Matrix has `offsets`, `columns` and
// `values`. The rows are built in waves, so only a small part of them is ever held twice.
template <class Matrix, class RowsOf>
Matrix build_rows(int32_t items, int threads, RowsOf rows_of) {
  constexpr int64_t kWaves = 16;
  constexpr int64_t kItemsATask = 64;
  const int64_t wave = std::max(ceil_div<int64_t>(items, kWaves), 16 * threads * kItemsATask);
  Matrix matrix;
  matrix.offsets.reserve(items + size_t{1});
  for (int64_t first = 0; first < items; first += wave) {
    const int64_t end = std::min<int64_t>(first + wave, items);
    std::vector<Matrix> parts(ceil_div(end - first, kItemsATask));
    share_out(std::ssize(parts), threads, [&](int thread, int64_t part) {
      const int64_t from = first + part * kItemsATask;
      parts[part] = rows_of(thread, from, std::min(from + kItemsATask, end));
    });
    for (const Matrix& part : parts) {
      const int64_t before = matrix.offsets.back();
      for (size_t r = 1; r < part.offsets.size(); ++r) {
        matrix.offsets.push_back(before + part.offsets[r]);
      }
      matrix.columns.insert(matrix.columns.end(), part.columns.begin(), part.columns.end());
      matrix.values.insert(matrix.values.end(), part.values.begin(), part.values.end());
    }
    if (first > 0 || end == items) continue;
    // Items are numbered by a hash, so the first wave tells how large the whole will be.
    matrix.columns.reserve(matrix.columns.size() * items / end * 11 / 10);
    matrix.values.reserve(matrix.values.size() * items / end * 11 / 10);
  }
  return matrix;
}

}  // namespace hyperclr
