// Every kernel starts here.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/cuda/op_uses.h"
#include "kernels/cuda/team.cuh"

namespace hyperclr::cuda {

// Asking for only two blocks a multiprocessor lets the compiler use 128 registers, and not spill.
inline constexpr int kResidentBlocks = 2;

// How many blocks of a kernel each multiprocessor of this GPU really holds.
template <int Threads = kBlockThreads, class Kernel>
int resident_blocks(Kernel* kernel) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, Threads, 0),
        "ask how many blocks fit");
  return blocks;
}

template <int Threads = kBlockThreads, class... Parameters, class... Arguments>
void enqueue(CudaDevice& device, void (*kernel)(Parameters...), dim3 grid,
             const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(Threads);
  config.stream = device.stream();
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// The grid follows from capacities alone, so a captured launch suits every batch.
template <int Threads = kBlockThreads, class... Parameters, class... Arguments>
void launch(CudaDevice& device, const Uses& uses, void (*kernel)(Parameters...), dim3 grid,
            Arguments... arguments) {
  if (grid.x == 0 || grid.y == 0) return;
  device.submit({uses, [=, &device] { enqueue<Threads>(device, kernel, grid, arguments...); }});
}

template <class Op>
void launch_link(CudaDevice& device, const Op& op) {
  if (op.rows.capacity == 0) return;
  const Link link = Link::of(op);
  device.submit({uses_of(op), [=, &device] { enqueue(Chain{1, {link}}, device); }, link});
}

// Blocks that differ only in blockIdx.y share a sum. The one that finishes last adds the shares up,
// in the order of their numbers, which saves a launch.
struct LastBlock {
  unsigned* counters;
  int32_t size;

  static LastBlock of(dim3 grid, CudaDevice& device) {
    const auto size = static_cast<int32_t>(grid.y > 1 ? grid.x * grid.z : 0);
    return {device.counters(size), size};
  }

  Uses uses() const { return Uses().all(size, counters); }

  // The whole block calls this, once it has written its share.
  __device__ bool is_this_one() const {
    __shared__ bool last;
    __threadfence();  // the share is visible before it is counted
    __syncthreads();
    if (gridDim.y == 1) return true;
    if (threadIdx.x == 0) {
      // The last one's increment wraps round to zero, ready for the next launch.
      const unsigned others = gridDim.y - 1;
      last = atomicInc(&counters[blockIdx.z * gridDim.x + blockIdx.x], others) == others;
    }
    __syncthreads();
    __threadfence();  // and the others are read after
    return last;
  }
};

template <class Op>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    element_kernel(const __grid_constant__ Op op) {
  const unsigned i = blockIdx.x * kBlockThreads + threadIdx.x;
  if (i < static_cast<unsigned>(op.rows.size())) op.element(static_cast<int32_t>(i));
}

template <class Op, class Members>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) row_kernel(const Op op) {
  const unsigned r = blockIdx.x * (kBlockThreads / Members::kSize) + threadIdx.x / Members::kSize;
  if (r < static_cast<unsigned>(op.rows.size())) op.row(Team<Members>{}, static_cast<int32_t>(r));
}

template <class Op>
void launch_rows(CudaDevice& device, const Op& op) {
  const int32_t rows = op.rows.capacity;
  if constexpr (Link::kHolds<Op>) {
    if (rows <= Chain::kMostRows) return launch_link(device, op);
  }
  if constexpr (ElementOp<Op>) {
    launch(device, uses_of(op), element_kernel<Op>, ceil_div(rows, kBlockThreads), op);
  } else if constexpr (LongRowOp<Op>) {
    launch(device, uses_of(op), row_kernel<Op, WholeBlock>, rows, op);
  } else {
    launch(device, uses_of(op), row_kernel<Op, HalfWarp>, ceil_div(rows, kTeams), op);
  }
}

}  // namespace hyperclr::cuda
