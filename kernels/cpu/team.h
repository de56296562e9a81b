// A team does the work of one row. On the CPU it is a SIMD loop; on the GPU it is a group of
// threads (cuda/team.cuh). A row body may rely on only what is written here:
//
//   each, sum and max visit a row in packs. One member keeps the same columns in all three.
//   spread and add_up visit single numbers. One member keeps the same indices in both.
//   once runs on one member. Every member gets the result of sum, max and add_up.
//   A member sees what another wrote only after sync.
//   prefetch is a hint that a later row will read something. A GPU has other warps to run instead.
#pragma once

#include "kernels/common/matrix.h"
#include "kernels/cpu/pack.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

struct Team {
  template <class Body>
  INLINE static void each(int width, Body body) {
    sweep<4>(width, body);
  }

  template <class Term>
  INLINE static float sum(int width, Term term) {
    const Vector lanes = fold(width, term, 0, [](Vector a, Vector b) { return hn::Add(a, b); });
    return hn::GetLane(hn::SumOfLanes(Floats{}, lanes));
  }

  // Never below kLowest.
  template <class Term>
  INLINE static float max(int width, Term term) {
    const Vector lanes =
        fold(width, term, kLowest, [](Vector a, Vector b) { return hn::Max(a, b); });
    return hn::GetLane(hn::MaxOfLanes(Floats{}, lanes));
  }

  template <class Body>
  INLINE static void spread(int32_t count, Body body) {
    for (int32_t i = 0; i < count; ++i) body(i);
  }

  template <class Term>
  INLINE static auto add_up(int32_t count, Term term) {
    decltype(term(0)) total = 0;
    for (int32_t i = 0; i < count; ++i) total += term(i);
    return total;
  }

  template <class Body>
  INLINE static void once(Body body) {
    body();
  }

  INLINE static void sync() {}

  // Only the start of a long row: the processor sees the rest coming.
  INLINE static void prefetch(const float* row, int width) {
    constexpr int kLine = 16;
#pragma GCC unroll 8
    for (int line = 0; line < 8; ++line) {
      if (line * kLine < width) __builtin_prefetch(row + line * kLine);
    }
  }

 private:
  template <int N, class Join>
  INLINE static Vector join_parts(const Vector* parts, Join join) {
    if constexpr (N == 1) {
      return parts[0];
    } else {
      return join(join_parts<N / 2>(parts, join), join_parts<N / 2>(parts + N / 2, join));
    }
  }

  template <class Term, class Join>
  INLINE static Vector fold(int width, Term term, float neutral, Join join) {
    Vector total = hn::Set(Floats{}, neutral);
    each(width, [&](auto at) {
      const auto pack = at.inside(term(at), neutral);
      total = join(total, join_parts<sizeof(pack) / sizeof(Vector)>(pack.part, join));
    });
    return total;
  }
};

struct Range {
  int32_t begin;
  int32_t end;
};

// Equal parts keep a row in the same core's cache from one op to the next.
INLINE Range part_of(int64_t count, int part, int parts) {
  return {static_cast<int32_t>(count * part / parts),
          static_cast<int32_t>(count * (part + 1) / parts)};
}

// Adds the first `count` rows of x to `total`, in order.
INLINE void add_rows(In x, int count, float* total) {
  Team::each(x.width, [&](auto at) {
    auto sum = at.load(total);
    for (int r = 0; r < count; ++r) sum = sum + at.load(x[r]);
    at.store(total, sum);
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
