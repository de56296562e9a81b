// How a product's factors lie in memory. They are matrices of 4-byte words, each holding
// kPerWord of the numbers that the product sums over. Which numbers share a word is up to the
// caller, as long as both factors agree.
#pragma once

#include "kernels/common/matrix.h"
#include "kernels/common/precision.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

struct Fp32 {
  static constexpr int kPerWord = 1;

  template <class Part>
  INLINE static auto join(Part part) {
    return part(0);
  }

  INLINE static Vector multiply_add(Vector a, Vector b, Vector sum) {
    return hn::MulAdd(a, b, sum);
  }
};

class Bf16 {
 public:
  static constexpr int kPerWord = 2;

  // Rounds the packs part(0) and part(1), and pairs them lane by lane.
  template <class Part>
  INLINE static auto join(Part part) {
    const auto low = part(0);
    const auto high = part(1);
    return decltype(low)::of([&](int i) {
      const auto pair =
          hn::Or(hn::ShiftRight<16>(rounded(low.part[i])), upper(rounded(high.part[i])));
      return hn::BitCast(Floats{}, pair);
    });
  }

  INLINE static Vector multiply_add(Vector a, Vector b, Vector sum) {
#ifdef __AVX512BF16__
    return {_mm512_dpbf16_ps(sum.raw, reinterpret_cast<__m512bh>(a.raw),
                             reinterpret_cast<__m512bh>(b.raw))};
#else
    const auto first = [](Vector x) { return hn::BitCast(Floats{}, hn::ShiftLeft<16>(bits(x))); };
    const auto second = [](Vector x) { return hn::BitCast(Floats{}, upper(bits(x))); };
    return hn::MulAdd(first(a), first(b), hn::MulAdd(second(a), second(b), sum));
#endif
  }

 private:
  using Words = hn::RebindToUnsigned<Floats>;
  using Bits = hn::Vec<Words>;

  INLINE static Bits bits(Vector x) { return hn::BitCast(Words{}, x); }
  INLINE static Bits upper(Bits x) { return hn::And(x, hn::Set(Words{}, 0xffff0000U)); }
  // The upper halves are round_to_bf16(x).
  INLINE static Bits rounded(Vector x) {
    const Bits odd = hn::And(hn::ShiftRight<16>(bits(x)), hn::Set(Words{}, 1));
    return hn::Add(bits(x), hn::Add(odd, hn::Set(Words{}, 0x7fff)));
  }
};

template <class Body>
INLINE void with_format(Precision precision, Body body) {
  precision == Precision::bf16 ? body(Bf16{}) : body(Fp32{});
}

// For a sum along a row: word k gets its numbers k, k + words, and so on.
template <class Format>
INLINE void pack_row(const float* row, int words, float* to) {
  Team::each(words, [&](auto at) {
    at.store(to, Format::join([&](int part) { return at.load(row + part * words); }));
  });
}

// For a sum down the columns: row r of `to` gets rows r × kPerWord and on, or zeros past `rows`.
template <class Format>
INLINE void pack_columns(In from, int rows, Out to) {
  for (int r = 0; r < rows; r += Format::kPerWord) {
    Team::each(from.width, [&](auto at) {
      at.store(to[r / Format::kPerWord], Format::join([&](int part) {
                 return r + part < rows ? at.load(from[r + part]) : at.zero();
               }));
    });
  }
}

// The right factor of a product with these rows: column r of `to` is row r, packed. Further
// columns are zero.
template <class Format>
INLINE void pack_transposed(In from, int rows, Out to) {
  constexpr int kStrip = 32;
  const int words = from.width / Format::kPerWord;
  for (int r = 0; r < to.width; ++r) {
    for (int first = 0; first < words; first += kStrip) {
      const int count = lesser(kStrip, words - first);
      float strip[kStrip] = {};
      Team::each(r < rows ? count : 0, [&](auto at) {
        at.store(strip,
                 Format::join([&](int part) { return at.load(from[r] + part * words + first); }));
      });
      for (int k = 0; k < count; ++k) to[first + k][r] = strip[k];
    }
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
