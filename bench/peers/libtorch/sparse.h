// Sparse products with their gradients. Autograd's own would scatter row by row, or rebuild a
// transpose for every product.
#pragma once

#include "bench/peers/libtorch/setup.h"

namespace peer {

// Where each of `count` groups starts in the sorted `keys`, and where the last ends.
Tensor group_offsets(const Tensor& keys, int64_t count);

// y_r = Σ weights_e x[columns_e] over the entries e of row r. Without weights, each is 1.
Tensor sum_rows(const Tensor& offsets, const Tensor& columns, const Tensor& x,
                const Tensor& weights = {});

// The places of a sparse matrix's entries, which are sorted by row.
class Pattern {
 public:
  Pattern(Tensor rows, Tensor columns, int64_t height, int64_t width, Form form);

  const Tensor& rows() const { return rows_; }

  // y_r = Σ_e values_e x[column_e]
  Tensor times(const Tensor& values, const Tensor& x) const;
  // y_e = a[row_e] · b[column_e]
  Tensor dots(const Tensor& a, const Tensor& b) const;
  // y_e = f · σ(a[row_e] + b[column_e])
  Tensor additive_scores(const Tensor& a, const Tensor& b, const Tensor& f) const;

 private:
  Tensor plain_dots(const Tensor& a, const Tensor& b) const;
  Tensor transposed_times(const Tensor& values, const Tensor& x) const;

  Form form_;
  int64_t height_;
  Tensor rows_;
  Tensor columns_;
  // The rest serve the CPU form, and the last three its backward passes.
  Tensor offsets_;
  Tensor by_column_;  // the entries, sorted by column
  Tensor column_offsets_;
  Tensor rows_by_column_;
};

}  // namespace peer
