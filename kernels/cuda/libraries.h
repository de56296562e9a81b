// cuBLAS and cuSPARSE are opened on first use, so the program starts where they are missing.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include <functional>
#include <memory>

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

  // c [rows × c.width] = a b, or += a b. TF32 is the tensor cores' way with fp32 factors.
  void multiply(Sink c, int rows, int depth, Factor a, Factor b, bool in_tf32) const;

 private:
  Arena workspace_;
  std::shared_ptr<cublasContext> handle_;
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

  // Returns the call that enqueues c += a b. Unlike cuBLAS, cuSPARSE does not promise to ignore a
  // NaN in c when asked to overwrite it. No row of a may repeat a column. The order of the
  // additions may differ from run to run.
  std::function<void()> product(Out c, const Csr& a, In b, Arena::Scope& scratch) const;

 private:
  std::shared_ptr<cusparseContext> handle_;
};

}  // namespace hyperclr::cuda
