#include "tests/reference/dense.h"

#include <cmath>
#include <stdexcept>

namespace hyperclr::reference {
namespace {

void require(bool shapes_match) {
  if (!shapes_match) throw std::invalid_argument("the reference was given mismatched shapes");
}

template <class Join>
Dense zip(const Dense& a, const Dense& b, Join join) {
  require(a.width == b.width && (a.rows == b.rows || b.rows == 1));
  return tabulate(a.rows, a.width,
                  [&](int r, int c) { return join(a[r][c], b[b.rows == 1 ? 0 : r][c]); });
}

}  // namespace

Dense::Dense(int height, int columns, double value)
    : rows(height), width(columns), values(static_cast<size_t>(height) * columns, value) {}

Dense operator+(const Dense& a, const Dense& b) {
  return zip(a, b, [](double x, double y) { return x + y; });
}

Dense operator-(const Dense& a, const Dense& b) {
  return zip(a, b, [](double x, double y) { return x - y; });
}

Dense operator*(const Dense& a, const Dense& b) {
  return zip(a, b, [](double x, double y) { return x * y; });
}

Dense operator*(double scale, const Dense& x) {
  return map(x, [=](double value) { return scale * value; });
}

Dense product(const Dense& a, const Dense& b) {
  require(a.width == b.rows);
  Dense y(a.rows, b.width);
  for (int r = 0; r < a.rows; ++r) {
    for (int k = 0; k < a.width; ++k) {
      for (int c = 0; c < b.width; ++c) y[r][c] += a[r][k] * b[k][c];
    }
  }
  return y;
}

Dense transpose(const Dense& x) {
  return tabulate(x.width, x.rows, [&](int r, int c) { return x[c][r]; });
}

Dense columns(const Dense& x, int first, int count) {
  require(first + count <= x.width);
  return tabulate(x.rows, count, [&](int r, int c) { return x[r][first + c]; });
}

Dense side_by_side(const Dense& left, const Dense& right) {
  require(left.rows == right.rows);
  return tabulate(left.rows, left.width + right.width, [&](int r, int c) {
    return c < left.width ? left[r][c] : right[r][c - left.width];
  });
}

Dense gather(const Dense& table, const Integers& index) {
  for (const int row : index) require(0 <= row && row < table.rows);
  return tabulate(static_cast<int>(index.size()), table.width,
                  [&](int r, int c) { return table[index[r]][c]; });
}

double nearest_bf16(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, 8)), exponent - 8);
}

double sum(const Dense& x) {
  double total = 0;
  for (const double value : x.values) total += value;
  return total;
}

double dot(const double* a, const double* b, int width) {
  double total = 0;
  for (int c = 0; c < width; ++c) total += a[c] * b[c];
  return total;
}

}  // namespace hyperclr::reference
