#include <cub/device/device_radix_sort.cuh>
#include <cublas_v2.h>
#include <cusparse.h>
#include <dlfcn.h>

#include <cstdint>

#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

using Floats = std::vector<float>;

class CublasTest : public DeviceTest {
 protected:
  static constexpr size_t kWorkspaceBytes = size_t{16} << 10;

  void SetUp() override {
    DeviceTest::SetUp();
    workspace = allocate<char>(kWorkspaceBytes);
    cublasCreate_v2(&handle);
    cublasSetStream_v2(handle, stream);
    cublasSetWorkspace_v2(handle, workspace, kWorkspaceBytes);
  }

  void TearDown() override {
    cublasDestroy_v2(handle);
    DeviceTest::TearDown();
  }

  // C (2 by 2) = 2 op(A) op(B) + beta C, over an inner size of 3.
  void multiply(cublasOperation_t op, const float* a, int lda, const float* b, int ldb, float* c,
                int ldc, float beta = 0) {
    const float alpha = 2;
    cublasSgemm_v2(handle, op, op, 2, 2, 3, &alpha, a, lda, b, ldb, &beta, c, ldc);
  }

  cublasHandle_t handle = nullptr;
  char* workspace = nullptr;
};

TEST_F(CublasTest, MultipliesColumnMajorAndIgnoresCWhenBetaIsZero) {
  const float* x = upload({1, 2, 3, 4, 5, 6});
  float* c = allocate(4);
  multiply(CUBLAS_OP_N, x, 2, x, 3, c, 2);
  EXPECT_EQ(download(c, 4), (Floats{44, 56, 98, 128}));
  capture([&] { multiply(CUBLAS_OP_T, x, 3, x, 2, c, 2, -1); }, 1);
  EXPECT_EQ(download(c, 4), (Floats{0, 42, -42, 0}));
}

TEST_F(CublasTest, AcceptsInterleavedSlices) {
  float* wide = upload(Floats(12, 1));
  multiply(CUBLAS_OP_N, wide, 4, upload(Floats(6, 1)), 3, wide + 2, 4);
  EXPECT_EQ(download(wide, 8), (Floats{1, 1, 6, 6, 1, 1, 6, 6}));
}

TEST_F(CublasTest, BrokenPreconditionsFault) {
  float *x = allocate(6), *c = allocate(4), host[6] = {};
  EXPECT_DEATH(multiply(CUBLAS_OP_N, x, 2, x, 2, c, 2), "B has leading dimension 2, under 3");
  EXPECT_DEATH(multiply(CUBLAS_OP_N, host, 2, x, 3, c, 2), "A is not device memory");
  EXPECT_DEATH(multiply(CUBLAS_OP_N, x, 2, x, 3, c, 3), "C is out of range");
  EXPECT_DEATH(multiply(CUBLAS_OP_N, x, 2, x, 3, x, 2), "C overlaps A or B");
  EXPECT_DEATH(cublasSetWorkspace_v2(handle, workspace + 16, kWorkspaceBytes), "not aligned");
  EXPECT_DEATH(cublasSetWorkspace_v2(handle, workspace, 256), "under 16 KiB");
  cublasSetStream_v2(handle, stream);
  EXPECT_DEATH(capture([&] { multiply(CUBLAS_OP_N, x, 2, x, 3, c, 2); }), "set a workspace");
}

class CusparseTest : public DeviceTest {
 protected:
  // The product of a 3 by 2 matrix with values 1, 2, 3 and the matrix (1 2; 3 4).
  template <class Index>
  Floats multiply(const std::vector<Index>& offsets, const std::vector<Index>& indices,
                  int dense_rows = 2, size_t missing_bytes = 0) {
    constexpr auto kIndex = sizeof(Index) == 8 ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
    constexpr auto kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const float alpha = 1, beta = 0;
    float* result = upload(Floats(6));
    cusparseHandle_t handle = nullptr;
    cusparseSpMatDescr_t a = nullptr;
    cusparseDnMatDescr_t b = nullptr, c = nullptr;
    cusparseCreate(&handle);
    cusparseSetStream(handle, stream);
    cusparseCreateCsr(&a, 3, 2, 3, upload(offsets), upload(indices), upload({1, 2, 3}), kIndex,
                      kIndex, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    cusparseCreateDnMat(&b, dense_rows, 2, 2, upload({1, 2, 3, 4}), CUDA_R_32F, CUSPARSE_ORDER_ROW);
    cusparseCreateDnMat(&c, 3, 2, 2, result, CUDA_R_32F, CUSPARSE_ORDER_ROW);
    size_t bytes = 0;
    cusparseSpMM_bufferSize(handle, kPlain, kPlain, &alpha, a, b, &beta, c, CUDA_R_32F,
                            CUSPARSE_SPMM_CSR_ALG2, &bytes);
    cusparseSpMM(handle, kPlain, kPlain, &alpha, a, b, &beta, c, CUDA_R_32F, CUSPARSE_SPMM_CSR_ALG2,
                 allocate<char>(bytes - missing_bytes));
    cusparseDestroySpMat(a);
    cusparseDestroyDnMat(b);
    cusparseDestroyDnMat(c);
    cusparseDestroy(handle);
    return download(result, 6);
  }
};

TEST_F(CusparseTest, MultipliesWithEitherIndexWidth) {
  const Floats expected{7, 10, 0, 0, 9, 12};
  EXPECT_EQ(multiply<int32_t>({0, 2, 2, 3}, {0, 1, 1}), expected);
  EXPECT_EQ(multiply<int64_t>({0, 2, 2, 3}, {0, 1, 1}), expected);
}

TEST_F(CusparseTest, BrokenPreconditionsFault) {
  EXPECT_DEATH(multiply<int>({0, 2, 2, 2}, {0, 1, 1}), "from 0 to nnz");
  EXPECT_DEATH(multiply<int>({0, 2, 1, 3}, {0, 1, 1}), "out of order");
  EXPECT_DEATH(multiply<int>({0, 2, 2, 3}, {0, 1, 2}), "column index is out of range");
  EXPECT_DEATH(multiply<int>({0, 2, 2, 3}, {1, 1, 1}), "repeats a column");
  EXPECT_DEATH(multiply<int>({0, 2, 2, 3}, {0, 1, 1}, 1), "shapes");
  EXPECT_DEATH(multiply<int>({0, 2, 2, 3}, {0, 1, 1}, 2, 1), "buffer is out of range");
}

TEST(Libraries, ExportTheirRealNames) {
  EXPECT_NE(dlsym(RTLD_DEFAULT, "cublasGetStatusString"), nullptr);
  EXPECT_NE(dlsym(RTLD_DEFAULT, "cusparseGetErrorString"), nullptr);
}

class CubTest : public DeviceTest {
 protected:
  // Returns where each sorted key came from.
  std::vector<int> sort(const int* keys, int* sorted, int begin_bit, int end_bit,
                        size_t missing_bytes = 0) {
    const int* positions = upload<int>({0, 1, 2, 3});
    int* order = allocate<int>(4);
    size_t bytes = 0;
    cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, sorted, positions, order, 4);
    bytes -= missing_bytes;
    cub::DeviceRadixSort::SortPairs(allocate<char>(bytes), bytes, keys, sorted, positions, order, 4,
                                    begin_bit, end_bit, stream);
    return download(order, 4);
  }
};

TEST_F(CubTest, SortsStablyByTheChosenBits) {
  int *keys = upload<int>({3, 8, -2, 2}), *sorted = allocate<int>(4);
  EXPECT_EQ(sort(keys, sorted, 1, 3), (std::vector{1, 0, 3, 2}));
  EXPECT_EQ(sort(keys, sorted, 0, 32), (std::vector{2, 3, 0, 1}));
  EXPECT_EQ(download(sorted, 4), (std::vector{-2, 2, 3, 8}));
}

TEST_F(CubTest, BrokenPreconditionsFault) {
  int *keys = allocate<int>(4), *sorted = allocate<int>(4);
  EXPECT_DEATH(sort(keys, keys, 0, 32), "key output overlaps");
  EXPECT_DEATH(sort(keys, sorted, 0, 33), "bit range");
  EXPECT_DEATH(sort(keys, sorted, 0, 32, 1), "too small");
}

}  // namespace
}  // namespace hyperclr::emulator
