// SIMD values for one instruction set. Files that include this are compiled once for each, with
// HYPERCLR_ISA as their namespace.
#pragma once

#include <hwy/highway.h>

#include "kernels/common/math.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = hn::MaxLanes(Floats{});

// eˣ = 2ⁿ eʳ with |r| ≤ ln 2 / 2, within 3 ulp. It gives 0 below -87, at least e⁸⁸ above 88,
// and keeps a NaN.
INLINE Vector exp_of(Vector x) {
  const auto constant = [](float value) { return hn::Set(Floats{}, value); };
  const auto too_small = hn::Lt(x, constant(-87));
#if HWY_TARGET != HWY_AVX3
  x = hn::IfThenElse(hn::Gt(x, constant(88)), constant(88), x);
#endif
  // Adding 1.5 × 2²³ rounds to a whole number and leaves it in the low bits, here with its bias.
  const Vector rounder = constant(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, constant(1.44269504F), rounder);
  const Vector n = hn::Sub(shifted, rounder);
  Vector r = hn::NegMulAdd(n, constant(0.693359375F), x);  // ln 2 in two parts
  r = hn::NegMulAdd(n, constant(-2.12194440e-4F), r);
  Vector series = constant(1.F / 720);
  for (const float term : {1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F}) {
    series = hn::MulAdd(series, r, constant(term));
  }
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maskz_scalef_ps(hn::Not(too_small).raw, series.raw, n.raw)};
#else
  const auto exponent = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>{}, shifted));
  return hn::IfThenZeroElse(too_small, hn::Mul(series, hn::BitCast(Floats{}, exponent)));
#endif
}

// N vectors that act as one number. Several at once hide the latency of a chain of additions.
template <int N>
struct Pack {
  Vector part[N];

  Pack() = default;
  INLINE Pack(float value) {
    for (Vector& vector : part) vector = hn::Set(Floats{}, value);
  }

  template <class Function>
  INLINE static Pack of(Function vector_at) {
    Pack pack;
#pragma GCC unroll 4
    for (int i = 0; i < N; ++i) pack.part[i] = vector_at(i);
    return pack;
  }

  INLINE friend Pack operator+(Pack a, Pack b) {
    return of([&](int i) { return hn::Add(a.part[i], b.part[i]); });
  }
  INLINE friend Pack operator-(Pack a, Pack b) {
    return of([&](int i) { return hn::Sub(a.part[i], b.part[i]); });
  }
  INLINE friend Pack operator*(Pack a, Pack b) {
    return of([&](int i) { return hn::Mul(a.part[i], b.part[i]); });
  }
  INLINE friend Pack operator/(Pack a, Pack b) {
    return of([&](int i) { return hn::Div(a.part[i], b.part[i]); });
  }
  INLINE friend Pack max(Pack a, Pack b) {
    return of([&](int i) { return hn::Max(a.part[i], b.part[i]); });
  }
  // 1 or 0
  INLINE friend Pack is_positive(Pack a) {
    return of([&](int i) {
      return hn::IfThenElseZero(hn::Gt(a.part[i], hn::Zero(Floats{})), hn::Set(Floats{}, 1));
    });
  }
  INLINE friend Pack sqrt(Pack a) {
    return of([&](int i) { return hn::Sqrt(a.part[i]); });
  }
  INLINE friend Pack exp(Pack a) {
    return of([&](int i) { return exp_of(a.part[i]); });
  }
};

// A place in a row, N vectors wide.
template <int N>
struct At {
  using Value = Pack<N>;

  int64_t column;

  INLINE static Value zero() { return 0.F; }
  INLINE Value load(const float* row) const {
    const float* start = row + column;
    return Value::of([start](int i) { return hn::LoadU(Floats{}, start + i * kLanes); });
  }
  INLINE void store(float* row, Value value) const {
#pragma GCC unroll 4
    for (int i = 0; i < N; ++i) hn::StoreU(value.part[i], Floats{}, row + column + i * kLanes);
  }
  INLINE void prefetch(const float* row) const {
    constexpr int kLine = 16;
    for (int i = 0; i < N * kLanes; i += kLine) __builtin_prefetch(row + column + i);
  }
  // The values of a scalar function of the column, in a loop that the compiler can vectorise.
  template <class Function>
  INLINE Value make(Function of_column) const {
    float values[N * kLanes];
    for (int i = 0; i < N * kLanes; ++i) values[i] = of_column(static_cast<int>(column) + i);
    return At{0}.load(values);
  }
  INLINE static Value inside(Value value, float /*filler*/) { return value; }
  // The value, with `filler` in the columns from `end` on.
  INLINE Value before(int end, Value value, float filler) const {
    const Vector left = hn::Set(Floats{}, static_cast<float>(end - column));
    return Value::of([&](int i) {
      const auto kept = hn::Lt(hn::Iota(Floats{}, i * kLanes), left);
      return hn::IfThenElse(kept, value.part[i], hn::Set(Floats{}, filler));
    });
  }
};

// The end of a row, less than one vector wide.
struct AtTail {
  using Value = Pack<1>;

  int column;
  int count;

  INLINE static Value zero() { return 0.F; }
  template <class Function>
  INLINE Value make(Function of_column) const {
    return At<1>{column}.make(of_column);
  }
  INLINE static void prefetch(const float* /*row*/) {}
  INLINE auto mask() const { return hn::FirstN(Floats{}, count); }

  INLINE Value load(const float* row) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    return make([&](int c) { return c < column + count ? row[c] : 0.F; });
#else
    return Value::of([&](int) { return hn::MaskedLoad(mask(), Floats{}, row + column); });
#endif
  }
  INLINE void store(float* row, Value value) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    float values[kLanes];
    At<1>{0}.store(values, value);
    for (int i = 0; i < count; ++i) row[column + i] = values[i];
#else
    hn::BlendedStore(value.part[0], mask(), Floats{}, row + column);
#endif
  }
  // The value, with `filler` in the lanes past the row's end.
  INLINE Value inside(Value value, float filler) const {
    return before(column + count, value, filler);
  }
  INLINE Value before(int end, Value value, float filler) const {
    return At<1>{column}.before(end, value, filler);
  }
};

// Covers a row with places of N vectors, then of halves of that, then the tail.
template <int N, class Body>
INLINE void sweep(int width, Body body, int column = 0) {
  for (; column + N * kLanes <= width; column += N * kLanes) body(At<N>{column});
  if (column == width) return;
  if constexpr (N > 1) {
    sweep<N / 2>(width, body, column);
  } else if constexpr (kLanes > 1) {
    body(AtTail{column, width - column});
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
