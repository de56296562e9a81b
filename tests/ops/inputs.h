// Structured inputs that the cases of several ops share.
#pragma once

#include "tests/ops/trial.h"
#include "tests/reference/sequence.h"

namespace hyperclr::op_tests {

// The shape of most row ops' cases. Inputs lie within ±bound.
struct Size {
  int rows;
  int dim;
  double bound = 1;
};

inline constexpr Step kStep{.seed = 7, .number = 12};

template <class Container>
int count(const Container& values) {
  return static_cast<int>(values.size());
}

Integers counting(int size);  // 0, 1, 2, ...
Integers flatten(const Lists& lists);
Integers offsets_of(const Lists& lists);
Integers distinct_indices(Trial& t, int size, int bound);

// Logs and graphs are uploaded as if this many events or edges came before them, so that an op
// which keeps a place in 32 bits fails. `far` gives the address at which such an array would start.
inline constexpr int64_t kFar = 7'000'000'001;
template <class T>
const T* far(List<T> list) {
  return list.data - kFar;
}

// Without whatever lies between their fields, since buffers are compared bit for bit.
List<Window> upload_windows(Trial& t, const std::vector<Window>& windows);
// The lists on the device, all in use, as a graph's are.
Segments upload_lists(Trial& t, const Lists& lists, int64_t first_place = kFar);
// A matrix of values, kept only where `neighbours` has an entry.
ItemGraph upload_graph(Trial& t, const Lists& neighbours, const Dense& values);

// Windows of the given lengths, end to end.
struct Packed {
  Packed(Trial& t, const Integers& lengths);

  int tokens = 0;
  Integers positions;
  Integers window_of;
  Packing packing;
};

// Rising times, with ties and with waits of every size from a microsecond to past the last bucket.
std::vector<int64_t> rising_times(Trial& t, int size);
reference::Time if_known(int64_t time);

// A different stream of dropout draws for each row.
std::vector<Random> row_streams(int rows);
// Element [r][c] is 0 or 1 / (1 - rate), by draw number first + c of row r's stream at the site.
Dense dropout_mask(int rows, int width, uint32_t site, float rate, int first = 0);

}  // namespace hyperclr::op_tests
