// Each thread takes a share of the rows, the same one as in the row ops, and packs each panel of
// the weights just before its use.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kPanel = 64;   // columns of the right factor that stay in the first-level cache
constexpr int kChunk = 384;  // rows that stay in the second, and pay for packing the weights

// One thread's working memory, for products that sum over `depth` numbers.
template <class Format>
struct Work {
  Out chunk;
  Out panel;

  static Work take(Arena::Scope& scratch, int shares, int depth) {
    const int words = depth / Format::kPerWord;
    return {scratch.matrix(Format::kPerWord > 1 ? shares * kChunk : 0, words),
            scratch.matrix(shares * words, kPanel)};
  }
  Work of(int share) const {
    return {chunk.from_row(Format::kPerWord > 1 ? share * kChunk : 0),
            panel.from_row(share * chunk.width)};
  }

  Left pack(In x, int rows) const {
    if (Format::kPerWord == 1) return as_is(x);
    for (int r = 0; r < rows; ++r) pack_row<Format>(x[r], chunk.width, chunk[r]);
    return as_is(chunk);
  }
};

template <class Format>
__attribute__((flatten)) void forward_chunk(const Affine op, int top, int rows, Work<Format> work) {
  const Left x = work.pack(op.x.from_row(top), rows);
  for (int left = 0; left < op.y.width; left += kPanel) {
    const Out panel = work.panel.columns(0, lesser(kPanel, op.y.width - left));
    pack_halves<Format>(op.w.columns(left, panel.width), op.x.width, panel);
    const float* bias = op.bias != nullptr ? op.bias + left : nullptr;
    multiply<Format>(
        rows, work.chunk.width, x, panel,
        [y = op.y.from_row(top).columns(left, panel.width), bias](auto at, int r, auto value) {
          at.store(y[r], bias != nullptr ? value + at.load(bias) : value);
        });
  }
  if (op.activation.function == Activation::kNone) return;
  for (int r = top; r < top + rows; ++r)
    Activate{op.rows, op.activation, op.y, op.y}.row(Team{}, r);
}

// The rows go by in rounds. First each thread finishes dx for its rows, and packs their x and g.
// Then it adds to its part of dw from all those rows. So no sum is split, and there are only two
// barriers.
template <class Format>
class Backward {
  static constexpr int kPerWord = Format::kPerWord;
  static constexpr int kDepth = 64;  // words of the rows that one pass over dw adds

 public:
  // A round's length changes no bits. One thread has no barriers to save, and keeps it in cache.
  Backward(const AffineBackward& op, Arena::Scope& scratch, int shares)
      : op_(op),
        shares_(shares),
        round_(lesser(shares == 1 ? kChunk : 16 * kChunk,
                      round_up(op.forward.rows.capacity, kDepth * kPerWord))),
        work_(Work<Format>::take(scratch, shares, op.dy.width)),
        x_(take_panels(scratch, op.dx.matrix.width)),
        g_(take_panels(scratch, op.dy.width)) {
    static_assert(kChunk % (kDepth * kPerWord) == 0);
  }

  void run(CpuDevice& device) const {
    const int rows = op_.forward.rows.size();
    for (int first = 0; first < rows; first += round_) {
      const int count = lesser(round_, rows - first);
      const int words = ceil_div(count, kPerWord);
      device.for_each_share([&](int share) {
        const Range mine = part_of(words, share, shares_);
        const int end = lesser(count, mine.end * kPerWord);
        for (int top = mine.begin * kPerWord; top < end; top += kChunk) {
          input_gradient(first + top, lesser(kChunk, end - top), top / kPerWord, work_.of(share));
        }
      });
      device.for_each_share([&](int share) { weight_gradient(words, share); });
    }
  }

 private:
  Out take_panels(Arena::Scope& scratch, int width) const {
    return scratch.matrix(ceil_div(width, kPanel) * round_ / kPerWord, kPanel);
  }
  // The panel that holds `column`, from there on.
  Out panel(Out panels, int column, int word) const {
    return panels.from_row(column / kPanel * (round_ / kPerWord) + word)
        .columns(column % kPanel, kPanel - column % kPanel);
  }

  void pack_panels(In from, int rows, Out panels, int word) const {
    for (int left = 0; left < from.width; left += kPanel) {
      pack_columns<Format>(from.columns(left, lesser(kPanel, from.width - left)), rows,
                           panel(panels, left, word));
    }
  }

  __attribute__((flatten)) void input_gradient(int top, int rows, int word,
                                               Work<Format> work) const {
    const AffineBackward op = op_;
    for (int r = top; r < top + rows; r += kPerWord, ++word) {
      const int count = lesser(kPerWord, top + rows - r);
      for (int i = r; op.forward.activation.slopes && i < r + count; ++i) {
        Team::each(op.dy.width, [&](auto at) { at.store(op.dy[i], op.g(at, i)); });
      }
      pack_panels(op.forward.x.from_row(r), count, x_, word);
      pack_panels(op.dy.from_row(r), count, g_, word);
    }
    const Left g = work.pack(op.dy.from_row(top), rows);
    for (int left = 0; left < op.dx.matrix.width; left += kPanel) {
      const Out w = work.panel.columns(0, lesser(kPanel, op.dx.matrix.width - left));
      pack_transposed<Format>(op.forward.w.from_row(left), w.width, w);
      multiply_into<Format>({op.dx.matrix.from_row(top).columns(left, w.width), op.dx.add}, rows,
                            work.chunk.width, g, w);
    }
  }

  // dw's panels, one below the other, are shared out in whole tiles. Whoever has the top of a panel
  // also adds up the bias's gradient, as a row of ones times g.
  __attribute__((flatten)) void weight_gradient(int words, int share) const {
    constexpr int kUnit = 4;
    float ones[kLanes];
    At<1>{0}.store(ones, Format::join([](int) { return Pack<1>(1); }));
    const int inputs = op_.dx.matrix.width;
    const int places = ceil_div(op_.dy.width, kPanel) * inputs;
    const Range mine = part_of(ceil_div(places, kUnit), share, shares_);
    const int end = lesser(places, mine.end * kUnit);
    for (int word = 0; word < words; word += kDepth) {
      const int depth = lesser(kDepth, words - word);
      for (int place = mine.begin * kUnit, height = 0; place < end; place += height) {
        const int top = place % inputs;
        const int left = place / inputs * kPanel;
        const In x = panel(x_, top, word);
        const In g = panel(g_, left, word).columns(0, lesser(kPanel, op_.dy.width - left));
        height = lesser(lesser(x.width, inputs - top), end - place);
        multiply_into<Format>({op_.dw.from_row(top).columns(left, g.width), true}, height, depth,
                              transposed(x), g);
        if (top > 0 || op_.dbias == nullptr) continue;
        multiply_into<Format>({{op_.dbias + left, g.width}, true}, 1, depth, {ones, 0, 0}, g);
      }
    }
  }

  const AffineBackward& op_;
  int shares_;
  int round_;  // rows
  Work<Format> work_;
  Out x_;  // a round's rows in panels, packed down their columns
  Out g_;
};

}  // namespace

void run_tiles(const Affine& op, CpuDevice& device) {
  with_fastest_format(op.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    const auto work = Work<Format>::take(scratch, device.threads(), op.x.width);
    device.for_each_share([&](int share) {
      const Range mine = part_of(op.rows.size(), share, device.threads());
      for (int top = mine.begin; top < mine.end; top += kChunk) {
        forward_chunk(op, top, lesser(kChunk, mine.end - top), work.of(share));
      }
    });
  });
}

void run_tiles(const AffineBackward& op, CpuDevice& device) {
  with_fastest_format(op.forward.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    Backward<Format>(op, scratch, device.threads()).run(device);
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
