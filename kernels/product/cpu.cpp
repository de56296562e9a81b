#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kPanel = 64;                 // columns of the right factor that stay in cache
constexpr int kRowBlock = 16 * kTileRows;  // rows of the result in one task

}  // namespace

// The right factor is copied into dense panels, then each task does one block of rows.
void run_tiles(const Product& op, CpuDevice& device) {
  const int rows = op.rows.size();
  const int depth = op.x.width;
  const int width = op.y.matrix.width;
  const int panel_count = ceil_div(width, kPanel);
  auto scratch = device.scratch();
  const Out panels = scratch.matrix(panel_count * depth, kPanel);
  const auto panel = [&](int p) {
    return panels.from_row(p * depth).columns(0, lesser(kPanel, width - p * kPanel));
  };
#pragma omp parallel num_threads(device.threads())
  {
#pragma omp for
    for (int p = 0; p < panel_count; ++p) {
      const Out to = panel(p);
      if (op.transposed) {
        transpose(op.w.from_row(p * kPanel), to.width, to);
        continue;
      }
      for (int k = 0; k < depth; ++k) {
        Team::each(to.width, [&](auto at) { at.store(to[k], at.load(op.w[k] + p * kPanel)); });
      }
    }
#pragma omp for collapse(2) nowait
    for (int row = 0; row < rows; row += kRowBlock) {
      for (int p = 0; p < panel_count; ++p) {
        const Sink y{op.y.matrix.from_row(row).columns(p * kPanel, kPanel), op.y.add};
        const float* bias = op.bias != nullptr ? op.bias + p * kPanel : nullptr;
        multiply(lesser(kRowBlock, rows - row), depth, as_is(op.x.from_row(row)), panel(p),
                 [y, bias](auto at, int r, auto value) {
                   put(at, y[r], bias != nullptr ? value + at.load(bias) : value);
                 });
      }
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
