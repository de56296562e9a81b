#include "kernels/cpu/layer.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

// The op is a copy so that the compiler knows that no store to a row can change it.
template <class Format>
__attribute__((flatten)) void forward(const Affine op, int top, int rows, Factors<Format> factors) {
  project(op, factors.left_of(op.x.from_row(top), rows), top, rows, factors,
          op.x.from_row(top + rows));
  if (op.activation.function == Activation::kNone) return;
  const Activate activate{op.rows, op.activation, op.y, op.y};
  for (int r = top; r < top + rows; ++r) activate.row(Team{}, r);
}

template <class Format>
__attribute__((flatten)) void backward(const AffineBackward op, int top, int rows,
                                       Factors<Format> factors, Panels x, Panels g, int word) {
  input_gradient(op, pack_gradient(op, top, rows, factors, g, word), top, rows, factors, x, word);
}

}  // namespace

void run_tiles(const Affine& op, CpuDevice& device) {
  with_fastest_format(op.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    const Factors<Format> factors(scratch, device.threads(), op.rows.capacity, op.x.width);
    for_each_chunk<Format>(device, op.rows.size(), [&](int top, int rows, int share) {
      forward(op, top, rows, factors.of(share));
    });
  });
}

void run_tiles(const AffineBackward& op, CpuDevice& device) {
  const Affine& layer = op.forward;
  with_fastest_format(layer.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    const Factors<Format> factors(scratch, device.threads(), layer.rows.capacity, op.dy.width);
    const Rounds<Format> rounds{layer.rows, device};
    const Panels x = rounds.take_panels(scratch, layer.x.width);
    const Panels g = rounds.take_panels(scratch, op.dy.width);
    rounds.run([&](int top, int rows, int word,
                   int share) { backward(op, top, rows, factors.of(share), x, g, word); },
               [&](int, int words, int share) {
                 weight_gradient<Format>(op, x, 0, g, words, share, device.threads());
               });
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
