// cuBLAS takes its sizes from the host, so its products run at capacity.
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

// Rows past the count would otherwise add whatever they hold to a sum over rows.
struct ClearUnusedRows {
  Rows rows;
  WeightGradient op;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    if (r < op.rows.size()) return;
    team.each(op.x.width, [&](At at) { at.store(op.x[r], 0.F); });
    team.each(op.dy.width, [&](At at) { at.store(op.dy[r], 0.F); });
  }
};

}  // namespace

void run_tiles(const Product& op, CudaDevice& device) {
  Sink y = op.y;
  if (op.bias != nullptr) {
    device.run(Copy{op.rows, {op.bias, y.matrix.width, 0}, y});  // a stride of 0 repeats the row
    y.add = true;
  }
  device.cublas().multiply(y, op.rows.capacity, op.x.width, {op.x, false}, {op.w, op.transposed});
}

void run_tiles(const WeightGradient& op, CudaDevice& device) {
  if (op.rows.count != nullptr) launch_rows(device, ClearUnusedRows{{op.rows.capacity}, op});
  device.cublas().multiply({op.dw, true}, op.x.width, op.rows.capacity, {op.x, true},
                           {op.dy, false});
}

}  // namespace hyperclr::cuda
