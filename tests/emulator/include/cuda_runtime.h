// Stand-in for the CUDA runtime's C++ interface. See tests/emulator/README.md.
#pragma once

#include <type_traits>
#include <utility>

#include "tests/emulator/include/cuda_runtime_api.h"
#include "tests/emulator/include/device_functions.h"
#include "tests/emulator/launch.h"

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(pointer), bytes);
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel* kernel, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      blocks, reinterpret_cast<const void*>(kernel), threads, shared_bytes);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "arguments travel as bytes");
  static_assert((sizeof(Parameters) + ... + 0) <= 4096, "arguments must fit in 4 KiB");
  const auto* address = reinterpret_cast<const void*>(kernel);
  [&](Parameters... frozen) {
    (hyperclr::emulator::check_argument(address, frozen), ...);
    hyperclr::emulator::launch_kernel(*config, address, [=] { kernel(frozen...); });
  }(std::forward<Arguments>(arguments)...);
  return cudaSuccess;
}
