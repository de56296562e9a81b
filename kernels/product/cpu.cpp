#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kPanel = 64;                 // columns of the right factor that stay in cache
constexpr int kRowBlock = 16 * kTileRows;  // rows of a weight gradient in one task

// Copies columns p × kPanel and on of the right factor into dense memory.
In pack_panel(const Product& op, int p, Out memory) {
  const Out panel = memory.columns(0, lesser(kPanel, op.y.matrix.width - p * kPanel));
  if (op.transposed) {
    transpose(op.w.from_row(p * kPanel), panel.width, panel);
    return panel;
  }
  for (int k = 0; k < op.x.width; ++k) {
    Team::each(panel.width, [&](auto at) { at.store(panel[k], at.load(op.w[k] + p * kPanel)); });
  }
  return panel;
}

}  // namespace

// Each thread takes a share of the result's longer side, and packs each panel just before its use.
void run_tiles(const Product& op, CpuDevice& device) {
  const int64_t rows = op.rows.size();
  const int64_t panels = ceil_div(op.y.matrix.width, kPanel);
  const int depth = op.x.width;
  const int shares = device.threads();
  const bool wide = op.y.matrix.width > 4 * rows;
  auto scratch = device.scratch();
  const Out memory = scratch.matrix(shares * depth, kPanel);
#pragma omp parallel for num_threads(shares)
  for (int share = 0; share < shares; ++share) {
    const auto part = [&](int64_t count, bool divided, int edge) {
      return static_cast<int>(divided ? count * (share + edge) / shares : count * edge);
    };
    const int top = part(rows, !wide, 0);
    for (int p = part(panels, wide, 0); p < part(panels, wide, 1); ++p) {
      const Sink y{op.y.matrix.from_row(top).columns(p * kPanel, kPanel), op.y.add};
      const float* bias = op.bias != nullptr ? op.bias + p * kPanel : nullptr;
      multiply(part(rows, !wide, 1) - top, depth, as_is(op.x.from_row(top)),
               pack_panel(op, p, memory.from_row(share * depth)),
               [y, bias](auto at, int r, auto value) {
                 put(at, y[r], bias != nullptr ? value + at.load(bias) : value);
               });
    }
  }
}

// The result is small and the sum is long, so the rows are cut into slices with a result each.
void run_tiles(const WeightGradient& op, CpuDevice& device) {
  constexpr int kMostSlices = 8;
  constexpr int kSliceBudget = 1 << 20;  // floats
  constexpr int kDepthBlock = 64;
  const int64_t rows = op.rows.size();
  const int height = op.x.width;
  const int width = op.dy.width;
  const int slices = greater(1, lesser(kMostSlices, kSliceBudget / (height * width)));
  auto scratch = device.scratch();
  const Out sums = scratch.matrix(slices * height, width);
#pragma omp parallel num_threads(device.threads())
  {
#pragma omp for collapse(2)
    for (int slice = 0; slice < slices; ++slice) {
      for (int top = 0; top < height; top += kRowBlock) {
        const int64_t begin = rows * slice / slices;
        const int64_t end = rows * (slice + 1) / slices;
        for (int64_t row = begin; row == begin || row < end; row += kDepthBlock) {
          multiply_into(
              {sums.from_row(slice * height + top), row > begin}, lesser(kRowBlock, height - top),
              static_cast<int>(lesser<int64_t>(kDepthBlock, end - row)),
              transposed(op.x.from_row(row).columns(top, kRowBlock)), op.dy.from_row(row));
        }
      }
    }
#pragma omp for nowait
    for (int r = 0; r < height; ++r) {
      Team::each(width, [&](auto at) {
        auto sum = at.load(op.dw[r]);
        for (int slice = 0; slice < slices; ++slice) sum = sum + at.load(sums[slice * height + r]);
        at.store(op.dw[r], sum);
      });
    }
  }
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
