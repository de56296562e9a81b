#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace hyperclr {

// A sparse matrix, row by row. Without values, its entries are 1.
struct Sparse {
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> columns;
  std::vector<float> values;

  int32_t rows() const { return static_cast<int32_t>(offsets.size() - 1); }
  std::span<const int32_t> row(int32_t r) const {
    return {columns.data() + offsets[r], columns.data() + offsets[r + 1]};
  }
};

// A counting sort. `each(visit)` calls visit(key, value) for the same pairs in the same order
// every time. Returns the offsets of the keys' groups in `values`, which keep that order.
template <class T, class Each>
std::vector<int64_t> group_by_key(int32_t keys, std::vector<T>& values, Each each) {
  std::vector<int64_t> offsets(keys + size_t{2});
  each([&](int32_t key, const T& /*value*/) { ++offsets[key + size_t{2}]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  values.resize(offsets.back());
  each([&](int32_t key, const T& value) { values[offsets[key + 1]++] = value; });
  offsets.pop_back();
  return offsets;
}

// Without the values.
Sparse transposed(const Sparse& matrix, int32_t width);

}  // namespace hyperclr
