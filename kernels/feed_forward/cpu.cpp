// The hidden layer and its gradient exist in fp32 only a tile at a time, which is packed for the
// next products while it is in the first-level cache. The backward pass is left the hidden layer
// packed down its columns, and the slopes packed along their rows.
#include "kernels/cpu/layer.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kStrip = 4 * kTileRows;  // rows of a tile

template <class Format>
class Block {
  static constexpr int kPerWord = Format::kPerWord;

 public:
  Block(const Affine& widen, Arena::Scope& scratch, int shares)
      : outer_(scratch, shares, widen.rows.capacity, widen.x.width),
        inner_(scratch, shares, widen.rows.capacity, widen.y.width),
        hidden_{widen.y.data, ceil_div(widen.rows.capacity, kPerWord), widen.y.width},
        slopes_{widen.activation.slopes.data, widen.rows.capacity, widen.y.width} {}

  Panels hidden() const { return hidden_; }

  __attribute__((flatten)) void forward(const FeedForward op, int top, int rows, int share) const {
    const Affine& widen = op.widen;
    const auto outer = outer_.of(share);
    const auto inner = inner_.of(share);
    const In x = outer.left_of(widen.x.from_row(top), rows);
    for_each_panel(hidden_.width, [&](int left, int count) {
      const Out slopes = slopes_.data != nullptr ? kept_slopes(top, left) : Out{};
      const auto activate = [slopes, bias = widen.bias + left](auto at, int r, auto& parts,
                                                               int words) {
        decltype(at.zero()) slope[kPerWord];
        for (int part = 0; part < kPerWord; ++part) {
          const auto y = gelu(parts[part] + at.load(bias + part * words));
          parts[part] = y.value;
          slope[part] = y.slope;
        }
        if (slopes) at.store(slopes[r], Format::join([&](int part) { return slope[part]; }));
      };
      multiply_and_pack(x, rows, outer.right_of(widen.w, left, count), activate,
                        {.along = inner.left_panel(left, count),
                         .down = slopes ? hidden_.from(top / kPerWord, left) : Out{},
                         .slopes = slopes});
    });
    project(op.narrow, inner.left(), top, rows, inner, widen.x.from_row(top + rows));
  }

  // A round's factors of the two weights' gradients, but for the hidden layer.
  struct Packed {
    Panels x;
    Panels dhidden;
    Panels dy;
  };

  __attribute__((flatten)) void backward(const FeedForwardBackward op, int top, int rows,
                                         Packed packed, int word, int share) const {
    const auto outer = outer_.of(share);
    const auto inner = inner_.of(share);
    const In dy = pack_gradient(op.narrow, top, rows, outer, packed.dy, word);
    for_each_panel(hidden_.width, [&](int left, int count) {
      const In slopes = kept_slopes(top, left);
      const auto scale = [slopes](auto at, int r, auto& parts, int /*words*/) {
        const auto slope = at.load(slopes[r]);
        for (int part = 0; part < kPerWord; ++part) {
          parts[part] =
              parts[part] * slope.of([&](int i) { return Format::part_of(slope.part[i], part); });
        }
      };
      multiply_and_pack(dy, rows, outer.right_of_transposed(op.narrow.forward.w, left, count),
                        scale,
                        {.along = inner.left_panel(left, count),
                         .down = packed.dhidden.from(word, left),
                         .slopes = slopes});
    });
    input_gradient(op.widen, inner.left(), top, rows, inner, packed.x, word);
  }

 private:
  // A chunk of a panel of the hidden layer, or of its gradient. Without slopes, `down` is null too.
  struct Places {
    Out along;
    Out down;
    In slopes;
  };

  Out kept_slopes(int row, int left) const {
    const Out panel = slopes_.from(0, left);
    return Out{panel.data, panel.width / kPerWord}.from_row(row);
  }

  // Packs x w both ways, once change(at, r, parts, words) has had the numbers that will share those
  // words of row r. The product fetches what the packing will touch.
  template <class Change>
  static void multiply_and_pack(In x, int rows, In w, Change change, Places to) {
    alignas(64) float memory[kStrip * kPanel];
    const Out tile{memory, kPanel};
    const int words = to.along.width;
    for (int top = 0; top < rows; top += kStrip) {
      const int end = lesser(top + kStrip, rows);
      multiply<Format>(end - top, x.width, as_is(x.from_row(top)), w,
                       [tile, top, to, words](auto at, int r, auto value) {
                         at.store(tile[r], value);
                         if (at.column >= words) return;
                         const int row = top + r;
                         at.prefetch(to.along[row]);
                         if (!to.slopes) return;
                         at.prefetch(to.slopes[row]);
                         at.prefetch(to.down.data + int64_t{row} * words);
                       });
      for (int r = top; r < end; r += kPerWord) {
        sweep<2>(words, [&](auto at) {
          decltype(at.zero()) values[kPerWord][kPerWord];
#pragma GCC unroll 2
          for (int i = 0; i < kPerWord; ++i) {
            for (auto& value : values[i]) value = at.zero();
            if (r + i == end) continue;
            for (int part = 0; part < kPerWord; ++part) {
              values[i][part] = at.load(tile[r + i - top] + part * words);
            }
            change(at, r + i, values[i], words);
            at.store(to.along[r + i], Format::join([&](int part) { return values[i][part]; }));
          }
#pragma GCC unroll 2
          for (int part = 0; part < kPerWord; ++part) {
            if (!to.down) continue;
            at.store(to.down[r / kPerWord] + part * words,
                     Format::join([&](int i) { return values[i][part]; }));
          }
        });
      }
    }
  }

  Factors<Format> outer_;  // for sums over the inputs or the outputs
  Factors<Format> inner_;  // and over the hidden layer
  Panels hidden_;
  Panels slopes_;
};

}  // namespace

void run_tiles(const FeedForward& op, CpuDevice& device) {
  with_fastest_format(op.widen.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    const Block<Format> block(op.widen, scratch, device.threads());
    for_each_chunk<Format>(device, op.widen.rows.size(), [&](int top, int rows, int share) {
      block.forward(op, top, rows, share);
    });
  });
}

void run_tiles(const FeedForwardBackward& op, CpuDevice& device) {
  const Affine& widen = op.widen.forward;
  with_fastest_format(widen.precision, [&]<class Format>(Format) {
    const int shares = device.threads();
    auto scratch = device.scratch();
    const Block<Format> block(widen, scratch, shares);
    const Rounds<Format> rounds{widen.rows, device};
    const typename Block<Format>::Packed packed{
        .x = rounds.take_panels(scratch, widen.x.width),
        .dhidden = rounds.take_panels(scratch, widen.y.width),
        .dy = rounds.take_panels(scratch, widen.x.width)};
    rounds.run([&](int top, int rows, int word,
                   int share) { block.backward(op, top, rows, packed, word, share); },
               [&](int first, int words, int share) {
                 weight_gradient<Format>(op.widen, packed.x, 0, packed.dhidden, words, share,
                                         shares);
                 weight_gradient<Format>(op.narrow, block.hidden(), first, packed.dy, words, share,
                                         shares);
               });
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
