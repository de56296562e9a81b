// cuBLAS and cuSPARSE are opened on first use, so the program starts where they are missing.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include "kernels/common/arena.h"

namespace hyperclr::cuda {

// Row-major products on one stream.
class Cublas {
 public:
  struct Factor {
    In matrix;
    bool transposed;
  };

  Cublas(cudaStream_t stream, Memory memory);
  ~Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  // c [rows × c.width] = a b, or += a b
  void multiply(Sink c, int rows, int depth, Factor a, Factor b) const;

 private:
  Arena workspace_;
  cublasHandle_t handle_ = nullptr;
};

class Cusparse {
 public:
  struct Csr {
    int32_t rows;
    int32_t columns;
    int32_t entries;
    const int32_t* offsets;
    const int32_t* indices;
    const float* values;
  };

  explicit Cusparse(cudaStream_t stream);
  ~Cusparse();
  Cusparse(const Cusparse&) = delete;
  Cusparse& operator=(const Cusparse&) = delete;

  // c = a b, or += a b. The order of its additions may differ from run to run.
  void multiply(Sink c, const Csr& a, In b, Arena::Scope& scratch) const;

 private:
  cusparseHandle_t handle_ = nullptr;
};

}  // namespace hyperclr::cuda
