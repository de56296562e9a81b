// Each thread takes a share of the rows, the same one as in the row ops, and packs each panel of
// the weights just before its use.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kPanel = 64;                 // columns of the right factor that stay in cache
constexpr int kRowBlock = 16 * kTileRows;  // rows of a result in one task

__attribute__((flatten)) void forward_share(const Affine op, Range rows, Out memory) {
  for (int left = 0; left < op.y.width; left += kPanel) {
    const int width = lesser(kPanel, op.y.width - left);
    const Out panel = memory.columns(0, width);
    pack_columns<Fp32>(op.w.columns(left, width), op.x.width, panel);
    const float* bias = op.bias != nullptr ? op.bias + left : nullptr;
    Activation activation = op.activation;
    if (activation.slopes) activation.slopes = activation.slopes.columns(left, width);
    const Out y = op.y.columns(left, width);
    for (int top = rows.begin; top < rows.end; top += kRowBlock) {
      const int end = lesser(top + kRowBlock, rows.end);
      multiply(end - top, op.x.width, as_is(op.x.from_row(top)), panel,
               [block = y.from_row(top), bias](auto at, int r, auto value) {
                 at.store(block[r], bias != nullptr ? value + at.load(bias) : value);
               });
      if (activation.function == Activation::kNone) continue;
      for (int r = top; r < end; ++r) Activate{op.rows, activation, y, y}.row(Team{}, r);
    }
  }
}

__attribute__((flatten)) void input_gradient_share(const AffineBackward op, Range rows,
                                                   Out memory) {
  for (int r = rows.begin; op.forward.activation.slopes && r < rows.end; ++r) {
    Team::each(op.dy.width, [&](auto at) { at.store(op.dy[r], op.g(at, r)); });
  }
  for (int left = 0; left < op.dx.matrix.width; left += kPanel) {
    const Out panel = memory.columns(0, lesser(kPanel, op.dx.matrix.width - left));
    transpose(op.forward.w.from_row(left), panel.width, panel);
    multiply_into({op.dx.matrix.from_row(rows.begin).columns(left, panel.width), op.dx.add},
                  rows.end - rows.begin, op.dy.width, as_is(op.dy.from_row(rows.begin)), panel);
  }
}

// Rows top and on of one slice's xᵀ g. The row after the last of those is the bias's.
__attribute__((flatten)) void weight_gradient_slice(const AffineBackward op, Range rows, int top,
                                                    Out sums) {
  constexpr int kDepthBlock = 64;
  const In x = op.forward.x;
  for (int row = rows.begin; row == rows.begin || row < rows.end; row += kDepthBlock) {
    const int depth = lesser(kDepthBlock, rows.end - row);
    multiply_into({sums.from_row(top), row > rows.begin}, lesser(kRowBlock, x.width - top), depth,
                  transposed(x.from_row(row).columns(top, kRowBlock)), op.dy.from_row(row));
    if (top > 0 || op.dbias == nullptr) continue;
    Team::each(op.dy.width, [&](auto at) {
      auto sum = at.zero();
      for (int r = row; r < row + depth; ++r) sum = sum + at.load(op.dy[r]);
      put(at, Sink::Row{sums[x.width], row > rows.begin}, sum);
    });
  }
}

}  // namespace

void run_tiles(const Affine& op, CpuDevice& device) {
  const int shares = device.threads();
  auto scratch = device.scratch();
  const Out memory = scratch.matrix(shares * op.x.width, kPanel);
  device.for_each_share([&](int share) {
    forward_share(op, part_of(op.rows.size(), share, shares), memory.from_row(share * op.x.width));
  });
}

// The weights' gradient is small and its sum is long, so the rows are cut into slices with a result
// each.
void run_tiles(const AffineBackward& op, CpuDevice& device) {
  constexpr int kMostSlices = 8;
  constexpr int kSliceBudget = 1 << 20;  // floats
  const int rows = op.forward.rows.size();
  const int inputs = op.forward.x.width;
  const int width = op.dy.width;
  const int shares = device.threads();
  const int slices = greater(1, lesser(kMostSlices, kSliceBudget / (inputs * width)));
  auto scratch = device.scratch();
  const Out memory = scratch.matrix(shares * width, kPanel);
  const Out sums = scratch.matrix(slices * (inputs + 1), width);
  device.for_each_share([&](int share) {
    input_gradient_share(op, part_of(rows, share, shares), memory.from_row(share * width));
  });
  const int blocks = ceil_div(inputs, kRowBlock);
  device.for_each_task(slices * blocks, [&](int task) {
    const int slice = task / blocks;
    weight_gradient_slice(op, part_of(rows, slice, slices), task % blocks * kRowBlock,
                          sums.from_row(slice * (inputs + 1)));
  });
  device.for_each_task(inputs + (op.dbias != nullptr ? 1 : 0), [&](int r) {
    add_rows({sums[r], width, (inputs + 1) * width}, slices, r < inputs ? op.dw[r] : op.dbias);
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
