// The PTX instructions that CUDA C++ has no function for. All need sm_80. The emulated GPU defines
// its own, and tests/emulator/tests/tensor_test.cu shows the layouts.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace hyperclr::cuda {

// Two bf16 numbers in one register, the first in the low half.
using Pair = uint32_t;

// Rounds to nearest, with ties to even.
__device__ Pair to_pair(float first, float second);

// 2ˣ, with tiny results flushed to zero.
__device__ float power_of_two(float x);

// A warp loads four 8 × 8 matrices from shared memory. Lane 8 m + r gives row r of matrix m. Lane
// 4 g + t gets columns 2 t and 2 t + 1 of row g, of each matrix or of its transpose.
__device__ void load_matrices(Pair (&matrices)[4], const Pair* row);
__device__ void load_transposes(Pair (&matrices)[4], const Pair* row);

// A warp does c += a bᵀ, for a [16 × 16] and b [8 × 16]. Each is cut into 8 × 8 matrices, column by
// column, which lanes share out as above.
__device__ void multiply_add(float (&c)[4], const Pair (&a)[4], Pair b_left, Pair b_right);

#ifdef __CUDACC__

// Kernels are compiled for every architecture, but launched only where Device::has_bf16().
#if __CUDA_ARCH__ >= 800
#define PTX(...) asm volatile(__VA_ARGS__)
#else
#define PTX(...) __trap()
#endif

__device__ inline Pair to_pair(float first, float second) {
  Pair pair = 0;
  PTX("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

__device__ inline float power_of_two(float x) {
  PTX("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline void load_matrices(Pair (&matrices)[4], const Pair* row) {
  PTX("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(matrices[0]),
      "=r"(matrices[1]), "=r"(matrices[2]),
      "=r"(matrices[3]) : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row))));
}

__device__ inline void load_transposes(Pair (&matrices)[4], const Pair* row) {
  PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(matrices[0]),
      "=r"(matrices[1]), "=r"(matrices[2]),
      "=r"(matrices[3]) : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row))));
}

__device__ inline void multiply_add(float (&c)[4], const Pair (&a)[4], Pair b_left, Pair b_right) {
  PTX("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" : "+f"(c[0]),
      "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left),
      "r"(b_right));
}

#undef PTX
#endif

}  // namespace hyperclr::cuda
