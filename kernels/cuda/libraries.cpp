#include "kernels/cuda/libraries.h"

#include "kernels/cuda/library.h"

namespace hyperclr::cuda {
namespace {

struct Blas {
  Library library{"cublas", CUBLAS_VER_MAJOR};
  HYPERCLR_FUNCTION(cublasCreate_v2);
  HYPERCLR_FUNCTION(cublasDestroy_v2);
  HYPERCLR_FUNCTION(cublasGetStatusString);
  HYPERCLR_FUNCTION(cublasSetMathMode);
  HYPERCLR_FUNCTION(cublasSetStream_v2);
  HYPERCLR_FUNCTION(cublasSetWorkspace_v2);
  HYPERCLR_FUNCTION(cublasSgemm_v2);
};

struct Sparse {
  Library library{"cusparse", CUSPARSE_VER_MAJOR};
  HYPERCLR_FUNCTION(cusparseCreate);
  HYPERCLR_FUNCTION(cusparseCreateCsr);
  HYPERCLR_FUNCTION(cusparseCreateDnMat);
  HYPERCLR_FUNCTION(cusparseDestroy);
  HYPERCLR_FUNCTION(cusparseDestroyDnMat);
  HYPERCLR_FUNCTION(cusparseDestroySpMat);
  HYPERCLR_FUNCTION(cusparseGetErrorString);
  HYPERCLR_FUNCTION(cusparseSetStream);
  HYPERCLR_FUNCTION(cusparseSpMM);
  HYPERCLR_FUNCTION(cusparseSpMM_bufferSize);
};

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("cuBLAS failed: {}", loaded<Blas>().cublasGetStatusString(status)));
}

void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw std::runtime_error(
      fmt::format("cuSPARSE failed: {}", loaded<Sparse>().cusparseGetErrorString(status)));
}

// cuSPARSE's descriptors take mutable pointers even for inputs.
template <class T>
void* writable(const T* input) {
  return const_cast<T*>(input);
}

auto describe(const Cusparse::Csr& a) {
  const auto& api = loaded<Sparse>();
  cusparseSpMatDescr_t matrix = nullptr;
  check(api.cusparseCreateCsr(&matrix, a.rows, a.columns, a.entries, writable(a.offsets),
                              writable(a.indices), writable(a.values), CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  return std::shared_ptr<cusparseSpMatDescr>(matrix, api.cusparseDestroySpMat);
}

auto describe(In dense, int32_t rows) {
  const auto& api = loaded<Sparse>();
  cusparseDnMatDescr_t matrix = nullptr;
  check(api.cusparseCreateDnMat(&matrix, rows, dense.width, dense.stride, writable(dense.data),
                                CUDA_R_32F, CUSPARSE_ORDER_ROW));
  return std::shared_ptr<cusparseDnMatDescr>(matrix, api.cusparseDestroyDnMat);
}

}  // namespace

// A workspace of our own keeps cuBLAS repeatable, and from allocating during capture. Setting the
// stream discards it, so that comes first.
Cublas::Cublas(cudaStream_t stream, Memory memory) : workspace_(memory) {
  constexpr size_t kWorkspace = size_t{32} << 20;  // what Hopper wants
  const auto& api = loaded<Blas>();
  cublasHandle_t handle = nullptr;
  check(api.cublasCreate_v2(&handle));
  handle_.reset(handle, api.cublasDestroy_v2);
  check(api.cublasSetStream_v2(handle, stream));
  check(api.cublasSetWorkspace_v2(handle, workspace_.take<std::byte>(kWorkspace), kWorkspace));
}

// cuBLAS is column-major, so it computes cᵀ = bᵀ aᵀ on the same bytes.
void Cublas::multiply(Sink c, int rows, int depth, Factor a, Factor b, bool in_tf32) const {
  const auto mode = [](Factor factor) { return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const float one = 1;
  const float keep = c.add ? 1 : 0;
  check(loaded<Blas>().cublasSetMathMode(
      handle_.get(), in_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
  check(loaded<Blas>().cublasSgemm_v2(handle_.get(), mode(b), mode(a), c.matrix.width, rows, depth,
                                      &one, b.matrix.data, b.matrix.stride, a.matrix.data,
                                      a.matrix.stride, &keep, c.matrix.data, c.matrix.stride));
}

Cusparse::Cusparse(cudaStream_t stream) {
  const auto& api = loaded<Sparse>();
  cusparseHandle_t handle = nullptr;
  check(api.cusparseCreate(&handle));
  handle_.reset(handle, api.cusparseDestroy);
  check(api.cusparseSetStream(handle, stream));
}

std::function<void()> Cusparse::product(Out c, const Csr& a, In b, Arena::Scope& scratch) const {
  const auto sparse = describe(a);
  const auto dense = describe(b, a.columns);
  const auto result = describe(c, a.rows);
  const auto call = [=, this](auto function, auto last) {
    const float one = 1;
    check(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                   CUSPARSE_OPERATION_NON_TRANSPOSE, &one, sparse.get(), dense.get(), &one,
                   result.get(), CUDA_R_32F, CUSPARSE_SPMM_CSR_ALG2, last));
  };
  size_t bytes = 0;
  call(loaded<Sparse>().cusparseSpMM_bufferSize, &bytes);
  return
      [call, room = scratch.take<std::byte>(bytes)] { call(loaded<Sparse>().cusparseSpMM, room); };
}

}  // namespace hyperclr::cuda
