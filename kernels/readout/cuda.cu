// A team takes a token, and walks over its window with its sums in registers. A member has a quad
// of every 64 columns, so the kernels are compiled for each number of such quads.
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

template <int Quads>
struct Row {
  float4 quads[Quads] = {};

  // Calls body(at, q) for each of this member's quads.
  template <class Body>
  __device__ static void each(int width, Body body) {
#pragma unroll
    for (int q = 0; q < Quads; ++q) {
      const At at{4 * (q * HalfWarp::kSize + Team<HalfWarp>::member())};
      if (at.column < width) body(at, q);
    }
  }

  __device__ void add(int q, Quad term) { quads[q] = (quads[q] + term).v; }
  __device__ void store(int width, Sink::Row to, const float* factors = nullptr) const {
    each(width, [&](At at, int q) {
      put(at, to, factors != nullptr ? at.load(factors) * quads[q] : Quad(quads[q]));
    });
  }
};

__device__ Quad opening(const Readout& op, At at, int32_t n, int32_t t) {
  return sigmoid(at.load(op.a[n]) + at.load(op.b[t]));
}

template <int Quads>
struct ReadOut {
  Rows rows;
  Readout op;

  Uses uses() const { return Uses().any(op.packing, op.a, op.b, op.f, op.x, op.p); }

  template <class Team>
  __device__ void row(Team team, int32_t n) const {
    const int width = op.x.width;
    Row<Quads> p;
    for (int32_t t = op.packing.begin(n); t <= n; ++t) {
      const float alpha =
          team.sum(width, [&](At at) { return at.load(op.f) * opening(op, at, n, t); });
      p.each(width, [&](At at, int q) { p.add(q, alpha * at.load(op.x[t])); });
    }
    p.store(width, {op.p[n], false});
  }
};

// A token has two rows, one for each of its roles, so that those run side by side.
template <int Quads>
struct ReadOutBackward {
  Rows rows;
  ReadoutBackward op;

  Uses uses() const {
    const Readout& forward = op.forward;
    return Uses()
        .any(forward.packing, forward.a, forward.b, forward.f, forward.x)
        .any(op.dp, op.da, op.db, op.dx, op.df);
  }

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    const int32_t tokens = op.rows.size();
    if (r < tokens) gather<true>(team, r);
    if (r >= op.rows.capacity && r - op.rows.capacity < tokens) {
      gather<false>(team, r - op.rows.capacity);
    }
  }

  // Token i as n, which gives da and df, or as t, which gives db and dx.
  template <bool AsN, class Team>
  __device__ void gather(Team team, int32_t i) const {
    const Readout& forward = op.forward;
    const int width = op.dp.width;
    const int32_t end = AsN ? i + 1 : forward.packing.end(i);
    Row<Quads> da_or_db;
    Row<Quads> df_or_dx;
    for (int32_t other = AsN ? forward.packing.begin(i) : i; other < end; ++other) {
      const int32_t n = AsN ? i : other;
      const int32_t t = AsN ? other : i;
      const float dalpha = dot(team, op.dp[n], forward.x[t], width);
      float alpha = 0;
      da_or_db.each(width, [&](At at, int q) {
        const Quad s = opening(forward, at, n, t);
        da_or_db.add(q, dalpha * s * (1.F - s));
        if (AsN) df_or_dx.add(q, dalpha * s);
        if (!AsN) alpha += (at.load(forward.f) * s).fold(Add{});
      });
      if (AsN) continue;
      alpha = team.join(alpha, Add{});
      df_or_dx.each(width, [&](At at, int q) { df_or_dx.add(q, alpha * at.load(op.dp[n])); });
    }
    da_or_db.store(width, AsN ? op.da[i] : op.db[i], forward.f);
    df_or_dx.store(width, AsN ? Sink::Row{op.df[i], false} : op.dx[i]);
  }
};

template <template <int> class Kernel, class Op>
void launch_for_width(CudaDevice& device, int width, Rows rows, const Op& op) {
  constexpr int kSpan = 4 * HalfWarp::kSize;
  if (width <= 2 * kSpan) return launch_rows(device, Kernel<2>{rows, op});
  if (width <= 8 * kSpan) return launch_rows(device, Kernel<8>{rows, op});
  throw std::length_error("the readout takes rows of up to 512 numbers");
}

}  // namespace

void run_tiles(const Readout& op, CudaDevice& device) {
  launch_for_width<ReadOut>(device, op.x.width, op.rows, op);
}

void run_tiles(const ReadoutBackward& op, CudaDevice& device) {
  launch_for_width<ReadOutBackward>(device, op.dp.width, {2 * op.rows.capacity}, op);
}

}  // namespace hyperclr::cuda
