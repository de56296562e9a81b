// With A = exp(-a / 2) and B = exp(-b / 2), σ(a + b) = 1 / (1 + (A B)²). So a pair of tokens costs
// a division for each column, and no exponential.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kStrip = 2 * kTileRows;  // tokens that share each pass over the tokens before them
constexpr int kSlice = 32;             // columns whose sums over a window stay in cache

// A or B. It is neither 0 nor infinite, so a product of two is never NaN.
template <class V>
INLINE V factor_of(V x) {
  const V least = -Readout::kRange;
  return exp(0.5F * max(least, 0.F - max(least, x)));
}

template <class V>
INLINE V denominator(V a, V b) {
  const V product = a * b;
  return 1.F + product * product;
}

// Tokens top .. end - 1 of the window that starts at `begin`.
struct Strip {
  int32_t begin;
  int32_t top;
  int32_t end;

  // Fills a row of `to` for each token n: pair(n, t) up to the diagonal, and then zeros.
  template <class Pair>
  INLINE void tabulate(Out to, Pair pair) const {
    for (int32_t t = begin; t < end; ++t) {
      for (int32_t n = top; n < end; ++n) to[n - top][t - begin] = t <= n ? pair(n, t) : 0;
    }
  }
};

// Calls body(strip, share). Each window is cut into strips from its start.
template <class Body>
INLINE void for_each_strip(const Packing& packing, CpuDevice& device, Body body) {
  device.for_each_uneven_task(packing.tokens.size(), [&](int32_t top, int share) {
    const int32_t begin = packing.begin(top);
    if ((top - begin) % kStrip == 0)
      body(Strip{begin, top, lesser(top + kStrip, packing.end(top))}, share);
  });
}

__attribute__((flatten)) void read_out(const Readout op, In b, Strip strip, Out a, Out alphas) {
  const auto [begin, top, end] = strip;
  for (int32_t n = top; n < end; ++n) {
    Team::each(a.width, [&](auto at) { at.store(a[n - top], factor_of(at.load(op.a[n]))); });
  }
  strip.tabulate(alphas, [&](int32_t n, int32_t t) {
    return Team::sum(a.width, [&](auto at) {
      return at.load(op.f) / denominator(at.load(a[n - top]), at.load(b[t]));
    });
  });
  multiply_into({op.p.from_row(top)}, end - top, end - begin, as_is(alphas), op.x.from_row(begin));
}

// Given dα, columns are independent. b and db have a row for each token of the window.
__attribute__((flatten)) void differentiate(const ReadoutBackward op, In dalphas, Range window,
                                            int left, Out b, Out db) {
  const Readout& forward = op.forward;
  const auto [begin, end] = window;
  sweep<kTileVectors / 2>(b.width, [&](auto at) {
    const auto f = at.load(forward.f + left);
    for (int32_t n = begin; n < end; ++n) {
      at.store(b[n - begin], factor_of(at.load(forward.b[n] + left)));
      at.store(db[n - begin], at.zero());
      const auto a = factor_of(at.load(forward.a[n] + left));
      const float* dalpha = dalphas[n];
      auto da = at.zero();
      auto df = at.zero();
      for (int t = 0; t <= n - begin; ++t) {
        const auto s = 1.F / denominator(a, at.load(b[t]));
        const auto weighted = dalpha[t] * s;
        const auto g = weighted - weighted * s;
        df = df + weighted;
        da = da + g;
        at.store(db[t], at.load(db[t]) + g);
      }
      put(at, op.da.columns(left, b.width)[n], f * da);
      at.store(op.df[n] + left, df);
    }
    for (int32_t t = begin; t < end; ++t) {
      put(at, op.db.columns(left, b.width)[t], f * at.load(db[t - begin]));
    }
  });
  for (int32_t top = begin; top < end; top += kStrip) {
    multiply_into({op.dx.matrix.from_row(top).columns(left, b.width), op.dx.add},
                  lesser(kStrip, end - top), end - top,
                  transposed(forward.alphas.from_row(top).columns(top - begin, kStrip)),
                  op.dp.from_row(top).columns(left, b.width));
  }
}

}  // namespace

void run_tiles(const Readout& op, CpuDevice& device) {
  auto scratch = device.scratch();
  const Out b = scratch.matrix(op.rows.capacity, op.x.width);
  const Out a = scratch.matrix(device.threads() * kStrip, op.x.width);
  const Out alphas = scratch.matrix(op.alphas ? 0 : device.threads() * kStrip, op.alphas.width);
  device.for_each_task(op.rows.size(), [&](int32_t t) {
    Team::each(b.width, [&](auto at) { at.store(b[t], factor_of(at.load(op.b[t]))); });
  });
  for_each_strip(op.packing, device, [&](Strip strip, int share) {
    read_out(op, b, strip, a.from_row(share * kStrip),
             op.alphas ? op.alphas.from_row(strip.top) : alphas.from_row(share * kStrip));
  });
}

void run_tiles(const ReadoutBackward& op, CpuDevice& device) {
  const Readout& forward = op.forward;
  const int width = op.dp.width;
  const int longest = forward.alphas.width;
  auto scratch = device.scratch();
  const Out dalphas = scratch.matrix(op.rows.capacity, longest);
  const Out memory = scratch.matrix(device.threads() * longest, 2 * kSlice);
  for_each_strip(forward.packing, device, [&](Strip strip, int) {
    strip.tabulate(dalphas.from_row(strip.top), [dp = op.dp, x = forward.x](int32_t n, int32_t t) {
      return dot(Team{}, dp[n], x[t], x.width);
    });
  });
  const int slices = ceil_div(width, kSlice);
  device.for_each_uneven_task(forward.packing.windows.size() * slices, [&](int task, int share) {
    const int32_t* bounds = forward.packing.offsets + task / slices;
    const int left = task % slices * kSlice;
    const Out b = memory.from_row(share * longest).columns(0, lesser(kSlice, width - left));
    differentiate(op, dalphas, {bounds[0], bounds[1]}, left, b, b.columns(kSlice, b.width));
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
