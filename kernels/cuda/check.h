#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace hyperclr::cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> owned(T* handle, cudaError_t (*destroy)(T*)) {
  return {handle, destroy};
}

}  // namespace hyperclr::cuda
