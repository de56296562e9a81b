// A small op costs less than its launch. So a run of ops that each need only their own rows from
// the ones before is one launch: a block takes 16 rows through them all, while those are in its
// cache. An op that runs alone is a chain of one, so fusing changes no bits.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/cuda/uses.h"
#include "kernels/ops.h"

namespace hyperclr::cuda {

class CudaDevice;

// y = f(x w + bias), or the same with wᵀ: a dense layer, or the gradient of its input.
struct Projection {
  Rows rows;
  In x;
  In w;
  bool transposed;
  bool on_tensor_cores;
  Sink y;
  const float* bias = nullptr;  // optional
  Activation activation = {};

  Uses uses() const { return Uses().own(rows, x, y, activation.slopes).any(w, bias); }
};

// One of `Ops`, as its bytes.
template <class... Ops>
struct OneOf {
  template <class Op>
  static constexpr bool kHolds = (std::is_same_v<Op, Ops> || ...);

  template <class Op>
  static OneOf of(Op op) {
#if __has_builtin(__builtin_clear_padding) && !defined(__CUDACC__)
    __builtin_clear_padding(&op);  // or a stale address in it could pass for an argument
#endif
    OneOf one{.rows = op.rows.capacity};
    (void)(... && (!std::is_same_v<Op, Ops> && ++one.kind));
    std::memcpy(one.bytes, &op, sizeof(op));
    return one;
  }

  int32_t kind = 0;  // its place among them
  int32_t rows = 0;
  alignas(Ops...) std::byte bytes[std::max({sizeof(Ops)...})] = {};
};

using Link = OneOf<Projection, Gather, Copies, Activate, Multiply, LayerNorm, LayerNormBackward,
                   Normalize, NormalizeBackward, ListSources, GraphAttention,
                   GraphAttentionByDestination, Gate, GateBackward, ScoreTargets, SubtractTargets>;

struct Chain {
  static constexpr int kMostLinks = 12;  // a kernel's arguments have 4 KiB
  // A row op with more rows fills a GPU, and does so better in a kernel that has fewer registers.
  static constexpr int32_t kMostRows = 1 << 15;

  int32_t size = 0;
  Link links[kMostLinks];
};

void enqueue(const Chain& chain, CudaDevice& device);

}  // namespace hyperclr::cuda
