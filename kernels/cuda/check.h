#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace hyperclr::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

}  // namespace hyperclr::cuda
