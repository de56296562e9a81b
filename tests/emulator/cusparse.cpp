#include <cusparse.h>

#include <utility>
#include <vector>

#include "tests/emulator/matrix.h"
#include "tests/emulator/stream.h"

using namespace hyperclr::emulator;

struct cusparseContext {
  cudaStream_t stream = nullptr;
};

struct cusparseDnMatDescr : Matrix {};

struct cusparseSpMatDescr {
  int64_t rows, columns, entries;
  const void *offsets, *indices;
  const float* values;
  size_t index_bytes;

  int64_t read(const void* array, int64_t at) const {
    return index_bytes == sizeof(int64_t) ? static_cast<const int64_t*>(array)[at]
                                          : static_cast<const int32_t*>(array)[at];
  }
};

namespace {

cusparseContext& context(cusparseHandle_t handle) {
  require(handle != nullptr, "cuSPARSE: the handle was not created");
  return *handle;
}

// Grows with the problem, so that a buffer sized for a smaller one is noticed.
size_t buffer_bytes(const cusparseSpMatDescr& a, const Matrix& b, const Matrix& c) {
  require(a.rows == c.lines && a.columns == b.lines && b.length == c.length,
          "cusparseSpMM: the shapes of A, B and C do not match");
  return 256 + (a.entries / 32 + c.length) * sizeof(float);
}

void multiply(const cusparseSpMatDescr& a, const Matrix& b, const Matrix& c, Blend blend) {
  require(a.read(a.offsets, 0) == 0 && a.read(a.offsets, a.rows) == a.entries,
          "cusparseSpMM: the row offsets do not run from 0 to nnz");
  std::vector<float> sums;
  std::vector<int64_t> last_row_of(a.columns, -1);
  for (int64_t row = 0; row < a.rows; ++row) {
    const int64_t begin = a.read(a.offsets, row), end = a.read(a.offsets, row + 1);
    require(begin <= end && end <= a.entries, "cusparseSpMM: the row offsets are out of order");
    sums.assign(c.length, 0);
    for (int64_t entry = begin; entry < end; ++entry) {
      const int64_t column = a.read(a.indices, entry);
      require(0 <= column && column < a.columns, "cusparseSpMM: a column index is out of range");
      require(std::exchange(last_row_of[column], row) != row,
              "cusparseSpMM: a row repeats a column");
      for (int64_t i = 0; i < c.length; ++i) sums[i] += a.values[entry] * b.line(column)[i];
    }
    auto* result = const_cast<float*>(c.line(row));
    // Only cuBLAS's manual promises that a beta of 0 hides a NaN in C.
    for (int64_t i = 0; i < c.length; ++i)
      result[i] = blend.alpha * sums[i] + blend.beta * result[i];
  }
}

}  // namespace

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  forbid_during_capture("cusparseCreate");
  *handle = new cusparseContext;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  forbid_during_capture("cusparseDestroy");
  delete &context(handle);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  context(handle).stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

const char* cusparseGetErrorString(cusparseStatus_t status) {
  return status == CUSPARSE_STATUS_SUCCESS ? "success" : "unknown status";
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void* offsets, void* indices, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t /*base*/, cudaDataType /*value_type*/) {
  require(rows >= 0 && columns >= 0 && entries >= 0, "cusparseCreateCsr: a size is negative");
  require(entries <= rows * columns, "cusparseCreateCsr: nnz exceeds rows times columns");
  require(offset_type == index_type, "cusparseCreateCsr: offsets and indices differ in width");
  const size_t index_bytes = index_type == CUSPARSE_INDEX_64I ? sizeof(int64_t) : sizeof(int32_t);
  *matrix = new cusparseSpMatDescr{
      rows, columns, entries, offsets, indices, static_cast<float*>(values), index_bytes};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                     int64_t stride, void* values, cudaDataType /*value_type*/,
                                     cusparseOrder_t /*order*/) {
  const Matrix dense{static_cast<float*>(values), rows, columns, stride};
  require_valid("cusparseCreateDnMat: the matrix", dense);
  *matrix = new cusparseDnMatDescr{dense};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix) {
  delete matrix;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t handle, cusparseOperation_t /*op_a*/,
                                         cusparseOperation_t /*op_b*/, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                                         const void* /*beta*/, cusparseDnMatDescr_t c,
                                         cudaDataType /*compute_type*/,
                                         cusparseSpMMAlg_t /*algorithm*/, size_t* bytes) {
  context(handle);
  *bytes = buffer_bytes(*a, *b, *c);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t /*op_a*/,
                              cusparseOperation_t /*op_b*/, const void* alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c,
                              cudaDataType /*compute_type*/, cusparseSpMMAlg_t /*algorithm*/,
                              void* buffer) {
  const size_t bytes = buffer_bytes(*a, *b, *c);
  require_disjoint({{"cusparseSpMM: the buffer", buffer, bytes}},
                   {{"cusparseSpMM: A's offset array", a->offsets, (a->rows + 1) * a->index_bytes},
                    {"cusparseSpMM: A's index array", a->indices, a->entries * a->index_bytes},
                    {"cusparseSpMM: A's value array", a->values, a->entries * sizeof(float)},
                    b->region("cusparseSpMM: B"),
                    c->region("cusparseSpMM: C")});
  require(reinterpret_cast<uintptr_t>(buffer) % 16 == 0, "cusparseSpMM: the buffer is misaligned");
  require(!c->overlaps(*b), "cusparseSpMM: C overlaps B");
  enqueue(context(handle).stream, Origin::here("cusparseSpMM"),
          [=, sparse = *a, dense = *b, result = *c, blend = Blend::read(alpha, beta)] {
            multiply(sparse, dense, result, blend);
            poison(buffer, bytes);
          });
  return CUSPARSE_STATUS_SUCCESS;
}
