// A layer of the usual size takes a few microseconds, so it and its input's gradient are links of
// a chain. Nothing waits for the weights' gradient until the update, so that is a launch of its
// own. Wide layers go to cuBLAS.
#include "kernels/cuda/launch.cuh"
#include "kernels/product/block_product.cuh"

namespace hyperclr::cuda {
namespace {

bool is_wide(const Affine& op) { return op.x.width * op.y.width > 128 * 512; }

// dw += xᵀ g, and as one more row of it, dbias += the sum of g's rows. blockIdx.x picks some inputs
// or the bias, y a slice of the rows, and z some outputs.
struct WeightGradient {
  static constexpr int kInputs = 32;
  static constexpr int kOutputs = 4 * HalfWarp::kSize;

  Rows rows;
  In x;
  In g;
  bool on_tensor_cores;
  Out dw;
  float* dbias;
  Out shares;  // a row for each of dw's and each slice
  LastBlock last;
};

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    weight_gradient(const WeightGradient op) {
  const auto slices = static_cast<int32_t>(gridDim.y);
  const int32_t length = round_up(ceil_div(op.rows.size(), slices), 16);
  const int32_t first = static_cast<int32_t>(blockIdx.y) * length;
  const int32_t depth = greater(0, lesser(length, op.rows.size() - first));
  const int top = lesser(static_cast<int>(blockIdx.x) * WeightGradient::kInputs, op.x.width);
  const int left = static_cast<int>(blockIdx.z) * WeightGradient::kOutputs;
  const bool of_bias = top == op.x.width;
  const int height = of_bias ? 1 : lesser(op.x.width - top, int{WeightGradient::kInputs});
  const int width = lesser(op.g.width - left, int{WeightGradient::kOutputs});
  const In g = op.g.from_row(first).columns(left, width);
  const Out shares = op.shares.from_row(top * slices).columns(left, width);
  const auto keep = [&](At at, int r, Quad value) {
    if (r < height && at.column < width) at.store(shares[r * slices + blockIdx.y], value);
  };

  if (of_bias) {
    const At at{4 * Team<HalfWarp>::member()};
    Quad sum = 0.F;
    for (int32_t r = team_number(); r < depth && at.column < width; r += kTeams) {
      sum = sum + at.load(g[r]);
    }
    keep(at, team_number(), add_teams(sum));
  } else {
    const Transposed x{{op.x.from_row(first).columns(top, height), depth}};
    BlockProduct<WeightGradient::kInputs>::run(op.on_tensor_cores, depth, width, x,
                                               AsStored{{g, depth}}, keep);
  }

  if (!op.last.is_this_one()) return;
  for (int r = team_number(); r < height; r += kTeams) {
    float* total = (of_bias ? op.dbias : op.dw[top + r]) + left;
    Team<HalfWarp>::each(width, [&](At at) {
      Quad sum = at.load(total);
#pragma unroll 8
      for (int slice = 0; slice < slices; ++slice) sum = sum + at.load(shares[r * slices + slice]);
      at.store(total, sum);
    });
  }
}

void add_weight_gradient(const AffineBackward& op, CudaDevice& device) {
  constexpr int32_t kFewestRows = 256;  // of a slice
  constexpr int32_t kMostSlices = 16;   // one block adds them up
  const Affine& layer = op.forward;
  const int32_t slices = lesser(ceil_div(layer.rows.capacity, kFewestRows), kMostSlices);
  const dim3 grid(ceil_div(layer.x.width, WeightGradient::kInputs) + (op.dbias != nullptr ? 1 : 0),
                  slices, ceil_div(op.dy.width, WeightGradient::kOutputs));
  auto scratch = device.scratch();
  const WeightGradient task{.rows = layer.rows,
                            .x = layer.x,
                            .g = op.dy,
                            .on_tensor_cores = device.on_tensor_cores(layer.precision),
                            .dw = op.dw,
                            .dbias = op.dbias,
                            .shares = scratch.matrix((layer.x.width + 1) * slices, op.dy.width),
                            .last = LastBlock::of(grid, device)};
  Uses uses = task.last.uses();
  uses.own(task.rows, task.x, task.g).any(task.dw, task.dbias, task.shares);
  launch(device, uses, weight_gradient, grid, task);
}

// cuBLAS takes its sizes from the host, so its products run at capacity. This turns dy into g, and
// clears the rows past the count, which would otherwise add whatever they hold to dw.
struct PrepareRows {
  Rows rows;
  AffineBackward op;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    const bool used = r < op.forward.rows.size();
    team.each(op.dy.width, [&](At at) { at.store(op.dy[r], used ? op.g(at, r) : At::zero()); });
    team.each(used ? 0 : op.forward.x.width, [&](At at) { at.store(op.forward.x[r], 0.F); });
  }
};

void run_in_library(const Affine& op, CudaDevice& device) {
  const Sink y{op.y, op.bias != nullptr};
  if (y.add) launch_rows(device, Copy{op.rows, {op.bias, op.y.width, 0}, {op.y}});  // repeats a row
  device.multiply(y, op.rows.capacity, op.x.width, {op.x, false}, {op.w, false}, op.precision);
  if (op.activation.function != Activation::kNone) {
    device.run(Activate{op.rows, op.activation, op.y, op.y});
  }
}

void run_in_library(const AffineBackward& op, CudaDevice& device) {
  const Affine& layer = op.forward;
  const int32_t rows = layer.rows.capacity;
  launch_rows(device, PrepareRows{{rows}, op});
  device.multiply(op.dx, rows, op.dy.width, {op.dy, false}, {layer.w, true}, layer.precision);
  device.multiply({op.dw, true}, layer.x.width, rows, {layer.x, true}, {op.dy, false},
                  layer.precision);
  if (op.dbias != nullptr) device.run(ColumnSums{layer.rows, {op.dy, op.dbias}});
}

}  // namespace

void run_tiles(const Affine& op, CudaDevice& device) {
  if (is_wide(op)) return run_in_library(op, device);
  launch_link(device, Projection{.rows = op.rows,
                                 .x = op.x,
                                 .w = op.w,
                                 .transposed = false,
                                 .on_tensor_cores = device.on_tensor_cores(op.precision),
                                 .y = {op.y},
                                 .bias = op.bias,
                                 .activation = op.activation});
}

void run_tiles(const AffineBackward& op, CudaDevice& device) {
  const Affine& layer = op.forward;
  if (is_wide(layer)) return run_in_library(op, device);
  if (const In slopes = layer.activation.slopes) {
    device.run(Multiply{layer.rows, op.dy, slopes, {op.dy}});
  }
  launch_link(device, Projection{.rows = layer.rows,
                                 .x = op.dy,
                                 .w = layer.w,
                                 .transposed = true,
                                 .on_tensor_cores = device.on_tensor_cores(layer.precision),
                                 .y = op.dx});
  add_weight_gradient(op, device);
}

}  // namespace hyperclr::cuda
