#include "bench/peers/libtorch/sparse.h"

#include "bench/peers/libtorch/backward.h"

namespace peer {

Tensor group_offsets(const Tensor& keys, int64_t count) {
  return at::_convert_indices_from_coo_to_csr(keys, count, keys.scalar_type() == at::kInt);
}

// On a CPU this is FBGEMM's kernel, which beats MKL's CSR product.
Tensor sum_rows(const Tensor& offsets, const Tensor& columns, const Tensor& x,
                const Tensor& weights) {
  return std::get<0>(at::_embedding_bag_forward_only(x, columns, offsets, false, 0, false, weights,
                                                     /*include_last_offset=*/true));
}

Pattern::Pattern(Tensor rows, Tensor columns, int64_t height, int64_t width, Form form)
    : form_(form), height_(height), rows_(std::move(rows)), columns_(std::move(columns)) {
  if (form == Form::gpu) return;
  offsets_ = group_offsets(rows_, height);
  if (!at::GradMode::is_enabled()) return;
  const auto [sorted, order] = columns_.sort(/*stable=*/true, 0, false);
  by_column_ = order;
  column_offsets_ = group_offsets(sorted, width);
  rows_by_column_ = rows_.index_select(0, by_column_);
}

Tensor Pattern::plain_dots(const Tensor& a, const Tensor& b) const {
  Tensor products =
      at::_sparse_csr_tensor_unsafe(offsets_, columns_, at::zeros(columns_.sizes(), a.options()),
                                    {a.size(0), b.size(0)}, a.options().layout(at::kSparseCsr));
  return at::sparse_sampled_addmm_out(products, products, a, b.t(), 0).values();
}

Tensor Pattern::transposed_times(const Tensor& values, const Tensor& x) const {
  return sum_rows(column_offsets_, rows_by_column_, x, values.index_select(0, by_column_));
}

Tensor Pattern::times(const Tensor& values, const Tensor& x) const {
  if (form_ == Form::gpu) {
    return at::zeros({height_, x.size(1)}, x.options())
        .index_add_(0, rows_, x.index_select(0, columns_) * values.unsqueeze(1));
  }
  return with_backward(sum_rows(offsets_, columns_, x.detach(), values.detach()), {values, x},
                       [=, *this](const Tensor& dy) -> Tensors {
                         return {values.requires_grad() ? plain_dots(dy, x) : Tensor(),
                                 transposed_times(values, dy)};
                       });
}

Tensor Pattern::dots(const Tensor& a, const Tensor& b) const {
  if (form_ == Form::gpu) return (a.index_select(0, rows_) * b.index_select(0, columns_)).sum(1);
  return with_backward(plain_dots(a.detach(), b.detach()), {a, b},
                       [=, *this](const Tensor& dy) -> Tensors {
                         return {sum_rows(offsets_, columns_, b, dy), transposed_times(dy, a)};
                       });
}

Tensor Pattern::additive_scores(const Tensor& a, const Tensor& b, const Tensor& f) const {
  const auto gates = [&](const Tensor& left, const Tensor& right) {
    return left.index_select(0, rows_).add_(right.index_select(0, columns_)).sigmoid_();
  };
  if (form_ == Form::gpu) return gates(a, b).mv(f.view(-1));
  const Tensor s = gates(a.detach(), b.detach());
  return with_backward(s.mv(f.detach().view(-1)), {a, b, f}, [=, *this](const Tensor& dy) {
    const Tensor df = dy.unsqueeze(0).mm(s);
    s.addcmul_(s, s, -1);
    const Tensor entries = at::arange(s.size(0), offsets_.options());
    return Tensors{sum_rows(offsets_, entries, s, dy).mul_(f),
                   sum_rows(column_offsets_, by_column_, s, dy.index_select(0, by_column_)).mul_(f),
                   df};
  });
}

}  // namespace peer
