// What a launch reads and writes, from which its place in a graph follows.
#pragma once

#include <type_traits>
#include <vector>

#include "kernels/batch/batch.h"

namespace hyperclr::cuda {

// An array of constants is read, and any other is written. A launch that lists nothing may touch
// anything. Memory that changes hands is fenced off, so an array's first row can stand for it.
class Uses {
 public:
  enum class Conflict { none, within_rows, across_rows };

  // Row r of the work touches only row r of each array.
  template <class... Arrays>
  Uses& own(Rows rows, const Arrays&... arrays) {
    (add(matrix_of(arrays), rows.capacity, true), ...);
    return any(rows);
  }

  // The work touches so many rows of each, in any order. They may hold several arrays.
  template <class... Arrays>
  Uses& all(int32_t rows, const Arrays&... arrays) {
    (add(matrix_of(arrays), rows, false), ...);
    return *this;
  }

  template <class... Arrays>
  Uses& any(const Arrays&... arrays) {
    (add_any(arrays), ...);
    return *this;
  }

  // The worst way in which one of the two writes what the other touches.
  Conflict conflict_with(const Uses& other) const;

 private:
  struct Span {
    uintptr_t begin;
    size_t bytes;
    size_t row_bytes;
    size_t stride;  // 0 unless the work's rows keep to their own
    bool written;
  };

  template <class T>
  static Matrix<T> matrix_of(Matrix<T> matrix) {
    return matrix;
  }
  template <class T>
  static Matrix<T> matrix_of(T* array) {
    return {array, 1};
  }
  static Out matrix_of(Sink sink) { return sink.matrix; }

  template <class T>
  void add(Matrix<T> matrix, int32_t rows, bool own_rows) {
    if (!matrix || rows == 0) return;
    const size_t row_bytes = sizeof(T) * matrix.width;
    const size_t stride = sizeof(T) * matrix.stride;
    spans_.push_back({.begin = reinterpret_cast<uintptr_t>(matrix.data),
                      .bytes = (rows - 1) * stride + row_bytes,
                      .row_bytes = row_bytes,
                      .stride = own_rows ? stride : 0,
                      .written = !std::is_const_v<T>});
  }

  template <class Array>
  void add_any(const Array& array) {
    all(1, array);
  }
  void add_any(const Rows& rows) { any(rows.count, rows.share); }
  void add_any(const Packing& packing) {
    any(packing.tokens, packing.windows, packing.offsets, packing.window_of);
  }

  std::vector<Span> spans_;
};

// For a launch that only reads what another writes.
template <class T>
Matrix<const T> read(Matrix<T> matrix) {
  return matrix;
}
template <class T>
const T* read(T* array) {
  return array;
}

}  // namespace hyperclr::cuda
