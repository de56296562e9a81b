// The matrix type of the float64 reference, which shares no code with what it checks. It has
// forward passes only, and takes random masks and draws as data. Mismatched shapes throw.
#pragma once

#include <cstddef>
#include <vector>

namespace hyperclr::reference {

using Integers = std::vector<int>;
using Lists = std::vector<Integers>;

// Row-major. A vector is a matrix of one row.
struct Dense {
  int rows = 0;
  int width = 0;
  std::vector<double> values;

  Dense() = default;
  Dense(int height, int columns, double value = 0);

  double* operator[](int row) { return values.data() + static_cast<std::ptrdiff_t>(row) * width; }
  const double* operator[](int row) const {
    return values.data() + static_cast<std::ptrdiff_t>(row) * width;
  }
};

template <class Function>
Dense tabulate(int rows, int width, Function of_row_and_column) {
  Dense y(rows, width);
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < width; ++c) y[r][c] = of_row_and_column(r, c);
  }
  return y;
}

template <class Function>
Dense map(Dense x, Function f) {
  for (double& value : x.values) value = f(value);
  return x;
}

// Element by element. If b has one row, it serves every row of a.
Dense operator+(const Dense& a, const Dense& b);
Dense operator-(const Dense& a, const Dense& b);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(double scale, const Dense& x);

Dense product(const Dense& a, const Dense& b);
Dense transpose(const Dense& x);
Dense columns(const Dense& x, int first, int count);
Dense side_by_side(const Dense& left, const Dense& right);
Dense gather(const Dense& table, const Integers& index);

// The nearest number with 8 significant bits.
double nearest_bf16(double x);

double sum(const Dense& x);
double dot(const double* a, const double* b, int width);

}  // namespace hyperclr::reference
