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

  INLINE static Vector part_of(Vector words, int /*part*/) { return words; }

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
    return decltype(low)::of([&](int i) { return pair(low.part[i], high.part[i]); });
  }

  INLINE static Vector part_of(Vector words, int part) {
    return hn::BitCast(Floats{}, part == 0 ? hn::ShiftLeft<16>(bits(words)) : upper(bits(words)));
  }

  INLINE static Vector multiply_add(Vector a, Vector b, Vector sum) {
#ifdef __AVX512BF16__
    // GCC 12 casts the intrinsic's arguments by way of the stack.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
#else
    return hn::MulAdd(part_of(a, 0), part_of(b, 0), hn::MulAdd(part_of(a, 1), part_of(b, 1), sum));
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

  INLINE static Vector pair(Vector low, Vector high) {
#ifdef __AVX512BF16__
    // The conversion puts low's 16 numbers before high's, so word i takes numbers i and 16 + i.
    const Bits picks = hn::Add(hn::Mul(hn::Iota(Words{}, 0), hn::Set(Words{}, 0x10001)),
                               hn::Set(Words{}, kLanes << 16));
    const auto both = reinterpret_cast<__m512i>(_mm512_cvtne2ps_pbh(high.raw, low.raw));
    return {_mm512_castsi512_ps(_mm512_permutexvar_epi16(picks.raw, both))};
#else
    return hn::BitCast(Floats{}, hn::Or(hn::ShiftRight<16>(rounded(low)), upper(rounded(high))));
#endif
  }
};

template <class Body>
INLINE void with_format(Precision precision, Body body) {
  precision == Precision::bf16 ? body(Bf16{}) : body(Fp32{});
}

// For an op that may be more precise than it was asked to be.
template <class Body>
INLINE void with_fastest_format([[maybe_unused]] Precision least, Body body) {
#ifdef __AVX512BF16__
  with_format(least, body);
#else
  body(Fp32{});
#endif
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

// The right factor of a product with rows that pack_row has packed.
template <class Format>
INLINE void pack_halves(In from, int rows, Out to) {
  const int words = rows / Format::kPerWord;
  for (int k = 0; k < words; ++k) {
    Team::each(from.width, [&](auto at) {
      at.store(to[k], Format::join([&](int part) { return at.load(from[k + part * words]); }));
    });
  }
}

// Each round moves the lowest bit of a number's column to the top of its row, and the reverse.
INLINE void transpose([[maybe_unused]] Pack<1> (&square)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int round = 1; round < kLanes; round *= 2) {
    Vector dealt[kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kLanes / 2; ++i) {
      const Vector low = square[2 * i].part[0];
      const Vector high = square[2 * i + 1].part[0];
      dealt[i] = hn::ConcatEven(Floats{}, high, low);
      dealt[kLanes / 2 + i] = hn::ConcatOdd(Floats{}, high, low);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) square[i].part[0] = dealt[i];
  }
#endif
}

// The right factor of a product with these rows: column r of `to` is row r, packed. Further
// columns are zero, up to a whole number of vectors, which `to` must have room for.
template <class Format>
__attribute__((noinline, flatten)) void pack_transposed(In from, int rows, Out to) {
  const int words = from.width / Format::kPerWord;
  for (int top = 0; top < to.width; top += kLanes) {
    sweep<1>(words, [&](auto at) {
      Pack<1> square[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        square[i] = Format::join([&](int part) {
          return top + i < rows ? at.load(from[top + i] + part * words) : at.zero();
        });
      }
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (at.column + i < words) At<1>{top}.store(to[at.column + i], square[i]);
      }
    });
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
