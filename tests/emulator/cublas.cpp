#include <cublas_v2.h>

#include <vector>

#include "tests/emulator/matrix.h"
#include "tests/emulator/stream.h"

using namespace hyperclr::emulator;

struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
};

namespace {

constexpr size_t kWorkspaceAlignment = 256;
constexpr size_t kLeastWorkspaceBytes = size_t{16} << 10;

cublasContext& context(cublasHandle_t handle) {
  require(handle != nullptr, "cuBLAS: the handle was not created");
  return *handle;
}

// A column-major operand that is `rows` by `columns` after its operation.
struct Operand : Matrix {
  bool transposed;

  Operand(const float* data, cublasOperation_t op, int rows, int columns, int leading)
      : Matrix{data, columns, rows, leading}, transposed(op != CUBLAS_OP_N) {
    if (transposed) std::swap(lines, length);
  }

  float at(int row, int column) const { return transposed ? line(row)[column] : line(column)[row]; }
};

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  forbid_during_capture("cublasCreate");
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  synchronise_device("cublasDestroy");
  delete &context(handle);
  return CUBLAS_STATUS_SUCCESS;
}

// TF32 is allowed, never promised, so the products stay fp32.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t /*mode*/) {
  context(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  context(handle) = {.stream = stream, .workspace = nullptr};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  require(reinterpret_cast<uintptr_t>(workspace) % kWorkspaceAlignment == 0,
          "cublasSetWorkspace: the workspace is not aligned to 256 bytes");
  require(bytes >= kLeastWorkspaceBytes, "cublasSetWorkspace: under 16 KiB, products may fail");
  require_on_device({"cublasSetWorkspace: the workspace", workspace, bytes});
  context(handle).workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float* alpha, const float* a, int lda,
                              const float* b, int ldb, const float* beta, float* c, int ldc) {
  const cublasContext state = context(handle);
  const Operand left(a, op_a, m, k, lda), right(b, op_b, k, n, ldb);
  const Matrix result{c, n, m, ldc};
  require_valid("cublasSgemm: A", left);
  require_valid("cublasSgemm: B", right);
  require_valid("cublasSgemm: C", result);
  if (result.empty()) return CUBLAS_STATUS_SUCCESS;

  // Any of the workspace may be overwritten. Spoiling its start is cheap and shows misuse.
  const size_t spoiled_bytes = state.workspace != nullptr ? kLeastWorkspaceBytes : 0;
  require_disjoint({{"cublasSgemm: the workspace", state.workspace, spoiled_bytes}},
                   {left.region("cublasSgemm: A"), right.region("cublasSgemm: B"),
                    result.region("cublasSgemm: C")});
  require(!result.overlaps(left) && !result.overlaps(right), "cublasSgemm: C overlaps A or B");
  require(state.workspace != nullptr || !is_capturing(state.stream),
          "cublasSgemm would allocate during capture: set a workspace after cublasSetStream");

  enqueue(state.stream, Origin::here("cublasSgemm"), [=, blend = Blend::read(alpha, beta)] {
    std::vector<float> sums;
    for (int column = 0; column < n; ++column) {
      sums.assign(m, 0);
      for (int inner = 0; inner < k; ++inner) {
        const float factor = right.at(inner, column);
        for (int row = 0; row < m; ++row) sums[row] += left.at(row, inner) * factor;
      }
      float* line = c + column * result.stride;
      for (int row = 0; row < m; ++row) {  // with beta = 0, C need not hold a number
        line[row] = blend.alpha * sums[row] + (blend.beta == 0 ? 0 : blend.beta * line[row]);
      }
    }
    poison(state.workspace, spoiled_bytes);
  });
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : "unknown status";
}
