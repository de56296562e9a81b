// The three products of a dense layer. A thread takes a chunk of rows at a time, and packs each
// panel of the weights just before its use.
#pragma once

#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {

inline constexpr int kPanel = 64;   // columns of a right factor that stay in the first-level cache
inline constexpr int kChunk = 384;  // rows that stay in the second, and pay for packing the weights
inline constexpr int kDepth = 64;   // words of rows that one pass over the weights' gradient adds

// Calls body(left, count) for each run of columns.
template <class Body>
INLINE void for_each_panel(int width, Body body) {
  for (int left = 0; left < width; left += kPanel) body(left, lesser(kPanel, width - left));
}

// A matrix of words that lies one panel after another, so that a panel is dense.
struct Panels {
  float* data;
  int rows;
  int width;

  INLINE static Panels take(Arena::Scope& scratch, int rows, int width) {
    return {scratch.matrix(rows, width).data, rows, width};
  }

  // From this place to the edge of its panel.
  INLINE Out from(int row, int column) const {
    const int left = column / kPanel * kPanel;
    const Out panel{data + int64_t{left} * rows, lesser(kPanel, width - left)};
    return panel.from_row(row).columns(column - left, left + panel.width - column);
  }
};

// One thread's memory for the factors of x w or g wᵀ. Words pair up numbers within each panel's
// width of the sum, so that a panel of one product's result can be packed for the next.
template <class Format>
class Factors {
  static constexpr int kPerWord = Format::kPerWord;

 public:
  // For sums of `depth` numbers.
  INLINE Factors(Arena::Scope& scratch, int shares, int rows, int depth)
      : rows_(lesser(kChunk, ceil_div(rows, shares) + kPerWord)),
        left_(scratch.matrix(shares * rows_, depth / kPerWord)),
        right_(scratch.matrix(shares * left_.width, kPanel)) {}

  INLINE Factors of(int share) const {
    Factors mine = *this;
    mine.left_ = left_.from_row(share * rows_);
    mine.right_ = right_.from_row(share * left_.width);
    return mine;
  }

  // Packs a panel's width of a row of the left factor.
  INLINE void set_left(int row, int column, const float* from, int count) const {
    pack_row<Format>(from, count / kPerWord, left_[row] + column / kPerWord);
  }
  INLINE Out left_panel(int column, int count) const {
    return left_.columns(column / kPerWord, count / kPerWord);
  }
  INLINE In left() const { return left_; }
  INLINE In left_of(In x, int rows) const {
    if (kPerWord == 1) return x;
    for (int r = 0; r < rows; ++r) {
      for_each_panel(x.width, [&](int left, int count) { set_left(r, left, x[r] + left, count); });
    }
    return left_;
  }

  // `count` columns of w, or of wᵀ.
  INLINE In right_of(In w, int column, int count) const {
    for_each_panel(left_.width * kPerWord, [&](int top, int rows) {
      pack_halves<Format>(w.from_row(top).columns(column, count), rows,
                          right_.from_row(top / kPerWord));
    });
    return right_.columns(0, count);
  }
  INLINE In right_of_transposed(In w, int column, int count) const {
    for_each_panel(w.width, [&](int top, int rows) {
      pack_transposed<Format>(w.from_row(column).columns(top, rows), count,
                              right_.from_row(top / kPerWord).columns(0, count));
    });
    return right_.columns(0, count);
  }

 private:
  int rows_;
  Out left_;
  Out right_;
};

// Calls body(top, rows, share) for the chunks of `count` rows. Shares are those of the row ops, but
// never part the rows of a word.
template <class Format, class Body>
INLINE void for_each_chunk(CpuDevice& device, int count, Body body) {
  device.for_each_share([&](int share) {
    const Range words = part_of(ceil_div(count, Format::kPerWord), share, device.threads());
    const int end = lesser(count, words.end * Format::kPerWord);
    for (int top = words.begin * Format::kPerWord; top < end; top += kChunk) {
      body(top, lesser(kChunk, end - top), share);
    }
  });
}

// A chunk of y, before its activation. Meanwhile `next`, the next chunk's input, is fetched.
template <class Format>
INLINE void project(const Affine& op, In x, int top, int rows, Factors<Format> factors, In next) {
  for_each_panel(op.y.width, [&](int left, int count) {
    const Out y = op.y.from_row(top).columns(left, count);
    const float* bias = op.bias != nullptr ? op.bias + left : nullptr;
    const In later = left < next.width ? next.columns(left, count) : In{};
    multiply<Format>(rows, x.width, as_is(x), factors.right_of(op.w, left, count),
                     [y, bias, later](auto at, int r, auto value) {
                       at.store(y[r], bias != nullptr ? value + at.load(bias) : value);
                       if (later) at.prefetch(later[r]);
                     });
  });
}

// A backward pass takes its rows in rounds. First each thread finishes dx for its rows, and packs
// their x and g down the columns. Then it adds to its own part of dw from all those rows. So no sum
// is split, and a round's length changes no bits.
template <class Format>
struct Rounds {
  static constexpr int kPerWord = Format::kPerWord;
  static_assert(kChunk % (kDepth * kPerWord) == 0);

  Rows rows;
  CpuDevice& device;
  // One thread has no barriers to save, and keeps a round in its cache.
  int length = lesser(device.threads() == 1 ? kChunk : 16 * kChunk,
                      round_up(rows.capacity, kDepth* kPerWord));

  INLINE Panels take_panels(Arena::Scope& scratch, int width) const {
    return Panels::take(scratch, length / kPerWord, width);
  }

  // Calls chunk(top, rows, word, share), where `word` is the chunk's place in the round's panels,
  // and then weights(first, words, share), where `first` is the round's among all words.
  template <class Chunk, class Weights>
  INLINE void run(Chunk chunk, Weights weights) const {
    for (int first = 0; first < rows.size(); first += length) {
      const int count = lesser(length, rows.size() - first);
      for_each_chunk<Format>(device, count, [&](int top, int height, int share) {
        chunk(first + top, height, top / kPerWord, share);
      });
      device.for_each_share(
          [&](int share) { weights(first / kPerWord, ceil_div(count, kPerWord), share); });
    }
  }
};

// Packs a chunk of g both ways, and returns it as a left factor.
template <class Format>
INLINE In pack_gradient(const AffineBackward& op, int top, int rows, Factors<Format> factors,
                        Panels g, int word) {
  for (int r = 0; r < rows; r += Format::kPerWord, ++word) {
    const int height = lesser(Format::kPerWord, rows - r);
    const In dy = op.dy.from_row(top + r);
    for (int i = top + r; op.forward.activation.slopes && i < top + r + height; ++i) {
      Team::each(dy.width, [&](auto at) { at.store(op.dy[i], op.g(at, i)); });
    }
    for_each_panel(dy.width, [&](int left, int count) {
      pack_columns<Format>(dy.columns(left, count), height, g.from(word, left));
      for (int i = 0; Format::kPerWord > 1 && i < height; ++i) {
        factors.set_left(r + i, left, dy[i] + left, count);
      }
    });
  }
  return Format::kPerWord > 1 ? factors.left() : op.dy.from_row(top);
}

// A chunk of dx. Its x is fetched meanwhile, and packed.
template <class Format>
INLINE void input_gradient(const AffineBackward& op, In g, int top, int rows,
                           Factors<Format> factors, Panels x, int word) {
  for_each_panel(x.width, [&](int left, int count) {
    const In input = op.forward.x.from_row(top).columns(left, count);
    const Sink dx{op.dx.matrix.from_row(top).columns(left, count), op.dx.add};
    multiply<Format>(rows, g.width, as_is(g),
                     factors.right_of_transposed(op.forward.w, left, count),
                     [dx, input](auto at, int r, auto value) {
                       put(at, dx[r], value);
                       at.prefetch(input[r]);
                     });
    pack_columns<Format>(input, rows, x.from(word, left));
  });
}

// dw += xᵀ g, over `words` of g and as many of x from `first` on. dw's panels, one below the other,
// are shared out. Whoever has the top of a panel also adds a row of ones times g to dbias.
template <class Format>
__attribute__((noinline, flatten)) void weight_gradient(const AffineBackward& op, Panels x,
                                                        int first, Panels g, int words, int share,
                                                        int shares) {
  constexpr int kUnit = 4;  // the fewest rows that keep the multipliers busy
  float ones[kLanes];
  At<1>{0}.store(ones, Format::join([](int) { return Pack<1>(1); }));
  const int places = ceil_div(g.width, kPanel) * x.width;
  const Range mine = part_of(ceil_div(places, kUnit), share, shares);
  const int end = lesser(places, mine.end * kUnit);
  for (int word = 0; word < words; word += kDepth) {
    const int depth = lesser(kDepth, words - word);
    for (int place = mine.begin * kUnit, height = 0; place < end; place += height) {
      const int top = place % x.width;
      const int left = place / x.width * kPanel;
      const In inputs = x.from(first + word, top);
      const In panel = g.from(word, left);
      height = lesser(inputs.width, end - place);
      multiply_into<Format>({op.dw.from_row(top).columns(left, panel.width), true}, height, depth,
                            transposed(inputs), panel);
      if (top > 0 || op.dbias == nullptr) continue;
      multiply_into<Format>({{op.dbias + left, panel.width}, true}, 1, depth, {ones, 0, 0}, panel);
    }
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
