// A layer of the usual size takes a few microseconds, so launches cost as much as arithmetic. It
// gets one launch each way, with its bias and activation fused in. Wide layers go to cuBLAS.
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

using Lanes = Team<HalfWarp>;

constexpr int kSide = 4 * HalfWarp::kSize;  // of a tile of weights
constexpr int kRowsEach = 2;
constexpr int kBlockRows = kRowsEach * kTeams;
constexpr int kPatch = 16;        // the side of one block's patch of the weights' gradient
constexpr int kSliceRows = 2048;  // that such a block sums over

bool is_wide(const Affine& op) { return op.x.width * op.y.width > 128 * 512; }

// One block's rows top and on, and columns left and on, of a product whose left factor is
// load(at, row). Calls finish(at, row, value) for each quad of it.
template <bool Transposed, class Load, class Finish>
__device__ void multiply(Load load, int rows, int top, In w, int height, int left, Finish finish) {
  __shared__ float4 factors[kBlockRows][kSide / 4 + 1];
  __shared__ float4 weights[kSide][kSide / 4];
  const int depth = Transposed ? w.width : height;
  const int width = Transposed ? height : w.width;
  const int quad = Lanes::member();
  Quad sums[kRowsEach] = {0.F, 0.F};
  for (int first = 0; first < depth; first += kSide) {
#pragma unroll
    for (int i = team_number(); i < kBlockRows; i += kTeams) {
      const bool inside = top + i < rows && first + 4 * quad < depth;
      factors[i][quad] = (inside ? load(At{first + 4 * quad}, top + i) : At::zero()).v;
    }
#pragma unroll
    for (int k = team_number(); k < kSide; k += kTeams) {
      const int row = first + k;
      const At at{left + 4 * quad};
      if (row >= depth || at.column >= width) {
        weights[k][quad] = At::zero().v;
      } else {
        weights[k][quad] =
            (Transposed ? at.make([&](int c) { return w[c][row]; }) : at.load(w[row])).v;
      }
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < kSide; k += 4) {
#pragma unroll
      for (int i = 0; i < kRowsEach; ++i) {
        const float4 x = factors[i * kTeams + team_number()][k / 4];
        sums[i] = sums[i] + x.x * Quad(weights[k][quad]) + x.y * Quad(weights[k + 1][quad]) +
                  x.z * Quad(weights[k + 2][quad]) + x.w * Quad(weights[k + 3][quad]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kRowsEach; ++i) {
    const int row = top + i * kTeams + team_number();
    if (row < rows && left + 4 * quad < width) finish(At{left + 4 * quad}, row, sums[i]);
  }
}

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) affine(const Affine op) {
  const int rows = op.rows.size();
  const int top = static_cast<int>(blockIdx.x) * kBlockRows;
  if (top >= rows) return;
  multiply<false>([&](At at, int r) { return at.load(op.x[r]); }, rows, top, op.w, op.x.width,
                  static_cast<int>(blockIdx.y) * kSide,
                  [&](At at, int r, Quad value) {
                    if (op.bias != nullptr) value = value + at.load(op.bias);
                    at.store(op.y[r], op.activation(at, r, value));
                  });
}

// How the blocks of the backward pass divide its work. The first ones each sum a patch of the
// weights' gradient over a slice of the rows, and the rest each take a tile of dx.
struct Division {
  int patches_across;
  int patches;
  int slices;
  int tiles_across;
  Out sums;  // [slices × (inputs + 1) × outputs], unless one slice can add to the gradients itself
};

// A team covers the patch, 4 × 4 numbers to a member, and takes every sixteenth row.
__device__ void sum_patch(const AffineBackward& op, const Division& division, int block) {
  const In x = op.forward.x;
  const int slice = block / division.patches;
  const int patch = block % division.patches;
  const At input{patch / division.patches_across * kPatch + Lanes::member() / 4 * 4};
  const At output{patch % division.patches_across * kPatch + Lanes::member() % 4 * 4};
  const bool inside = input.column < x.width && output.column < op.dy.width;
  const int end = inside ? lesser((slice + 1) * kSliceRows, op.forward.rows.size()) : 0;
  Quad sums[5] = {0.F, 0.F, 0.F, 0.F, 0.F};  // the last is the bias's
#pragma unroll 8
  for (int r = slice * kSliceRows + team_number(); r < end; r += kTeams) {
    const float4 factors = input.load(x[r]).v;
    const Quad g = op.g(output, r);
    sums[0] = sums[0] + factors.x * g;
    sums[1] = sums[1] + factors.y * g;
    sums[2] = sums[2] + factors.z * g;
    sums[3] = sums[3] + factors.w * g;
    sums[4] = sums[4] + g;
  }
#pragma unroll
  for (int i = 0; i < 5; ++i) {
    const Quad sum = add_teams(sums[i]);
    const bool is_bias = i == 4;
    if (!inside || team_number() > 0 || (is_bias && (input.column > 0 || op.dbias == nullptr))) {
      continue;
    }
    const int row = is_bias ? x.width : input.column + i;
    put(output,
        division.sums ? Sink::Row{division.sums[slice * (x.width + 1) + row], false}
                      : Sink::Row{is_bias ? op.dbias : op.dw[row], true},
        sum);
  }
}

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    affine_backward(const AffineBackward op, const Division division) {
  const int tile = static_cast<int>(blockIdx.x) - division.patches * division.slices;
  if (tile < 0) {
    sum_patch(op, division, static_cast<int>(blockIdx.x));
    return;
  }
  const int rows = op.forward.rows.size();
  const int top = tile / division.tiles_across * kBlockRows;
  if (top >= rows) return;
  multiply<true>([&](At at, int r) { return op.g(at, r); }, rows, top, op.forward.w,
                 op.forward.x.width, tile % division.tiles_across * kSide,
                 [&](At at, int r, Quad value) { put(at, op.dx[r], value); });
}

struct AddSlices {
  Rows rows;
  AffineBackward op;
  Division division;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    const int inputs = op.forward.x.width;
    float* total = r < inputs ? op.dw[r] : op.dbias;
    team.each(op.dy.width, [&](At at) {
      Quad sum = at.load(total);
      for (int slice = 0; slice < division.slices; ++slice) {
        sum = sum + at.load(division.sums[slice * (inputs + 1) + r]);
      }
      at.store(total, sum);
    });
  }
};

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
  device.cublas().multiply(y, op.rows.capacity, op.x.width, {op.x, false}, {op.w, false});
  if (op.activation.function != Activation::kNone) {
    device.run(Activate{op.rows, op.activation, op.y, op.y});
  }
}

void run_in_library(const AffineBackward& op, CudaDevice& device) {
  const Affine& forward = op.forward;
  const int32_t rows = forward.rows.capacity;
  launch_rows(device, PrepareRows{{rows}, op});
  device.cublas().multiply(op.dx, rows, op.dy.width, {op.dy, false}, {forward.w, true});
  device.cublas().multiply({op.dw, true}, forward.x.width, rows, {forward.x, true}, {op.dy, false});
  if (op.dbias != nullptr) device.run(ColumnSums{forward.rows, {op.dy, op.dbias}});
}

}  // namespace

void run_tiles(const Affine& op, CudaDevice& device) {
  if (is_wide(op)) {
    run_in_library(op, device);
    return;
  }
  launch(device, affine, dim3(ceil_div(op.rows.capacity, kBlockRows), ceil_div(op.y.width, kSide)),
         op);
}

void run_tiles(const AffineBackward& op, CudaDevice& device) {
  if (is_wide(op.forward)) {
    run_in_library(op, device);
    return;
  }
  const int32_t rows = op.forward.rows.capacity;
  const int32_t inputs = op.forward.x.width;
  const int32_t across = ceil_div(op.dy.width, kPatch);
  Division division{across, across * ceil_div(inputs, kPatch), ceil_div(rows, kSliceRows),
                    ceil_div(inputs, kSide)};
  auto scratch = device.scratch();
  if (division.slices > 1)
    division.sums = scratch.matrix(division.slices * (inputs + 1), op.dy.width);
  const int tiles = ceil_div(rows, kBlockRows) * division.tiles_across;
  launch(device, affine_backward, division.patches * division.slices + tiles, op, division);
  if (division.sums) {
    launch_rows(device, AddSlices{{inputs + (op.dbias != nullptr ? 1 : 0)}, op, division});
  }
}

}  // namespace hyperclr::cuda
