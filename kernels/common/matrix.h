// How kernels see memory. Every pointer is to the memory of the device that runs the op.
#pragma once

#include <cmath>
#include <concepts>

#include "kernels/common/portable.h"

namespace hyperclr {

// Where one process's rows lie among those of all processes.
struct Share {
  int32_t first;
  int32_t total;
  // Ops need at least one row, so an empty share repeats another's, and counts for nothing.
  int32_t is_empty;
};

// A number of rows: buffers and grids are sized for `capacity`, and the true number is read from
// device memory, so one recorded step serves every batch. Rows past it hold no meaning.
struct Rows {
  int32_t capacity = 0;
  const int32_t* count = nullptr;  // null when all rows are in use
  const Share* share = nullptr;    // null unless other processes have more of them

  HD int32_t size() const { return count != nullptr ? *count : capacity; }
  HD int32_t first() const { return share != nullptr ? share->first : 0; }
  HD bool only_repeat() const { return share != nullptr && share->is_empty != 0; }
  // What a mean over all processes' rows divides by.
  HD float divisor() const {
    if (share == nullptr) return static_cast<float>(size());
    return only_repeat() ? INFINITY : static_cast<float>(share->total);
  }
};

// Row-major. Row ops load 16 bytes at a time, so their widths and strides are multiples of 4.
template <class T>
struct Matrix {
  T* data = nullptr;
  int32_t width = 0;
  int32_t stride = width;

  HD T* operator[](int64_t row) const { return data + row * stride; }
  HD explicit operator bool() const { return data != nullptr; }
  template <std::same_as<const T> Constant>
  HD operator Matrix<Constant>() const {
    return {data, width, stride};
  }
  HD Matrix columns(int32_t first, int32_t count) const { return {data + first, count, stride}; }
  HD Matrix from_row(int64_t row) const { return {(*this)[row], width, stride}; }
};

using In = Matrix<const float>;
using Out = Matrix<float>;

// An output that several ops may share, as gradients are: the first overwrites, the rest add.
struct Sink {
  struct Row {
    float* data;
    bool add;
  };

  Out matrix;
  bool add = false;

  HD Row operator[](int64_t row) const { return {matrix[row], add}; }
  HD explicit operator bool() const { return static_cast<bool>(matrix); }
  HD Sink columns(int32_t first, int32_t count) const {
    return {matrix.columns(first, count), add};
  }
};

template <class At, class V>
HD void put(At at, Sink::Row row, V value) {
  at.store(row.data, row.add ? at.load(row.data) + value : value);
}

HD void put(Sink::Row row, int column, float value) {
  row.data[column] = row.add ? row.data[column] + value : value;
}

}  // namespace hyperclr
