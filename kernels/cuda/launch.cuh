// Every kernel starts here.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/cuda/team.cuh"

namespace hyperclr::cuda {

// Asking for only two blocks a multiprocessor lets the compiler use 128 registers, and not spill.
inline constexpr int kResidentBlocks = 2;

// The grid follows from capacities alone, so a captured launch suits every batch.
template <int Threads = kBlockThreads, class... Parameters, class... Arguments>
void launch(CudaDevice& device, void (*kernel)(Parameters...), dim3 grid, Arguments... arguments) {
  if (grid.x == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(Threads);
  config.stream = device.stream();
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks) element_kernel(const Op op) {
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
  if constexpr (ElementOp<Op>) {
    launch(device, element_kernel<Op>, ceil_div(rows, kBlockThreads), op);
  } else if constexpr (LongRowOp<Op>) {
    launch(device, row_kernel<Op, WholeBlock>, rows, op);
  } else {
    launch(device, row_kernel<Op, HalfWarp>, ceil_div(rows, kBlockThreads / HalfWarp::kSize), op);
  }
}

}  // namespace hyperclr::cuda
