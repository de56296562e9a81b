// The emulator follows the PTX ISA. These tests place every number by CuTe's description of the
// same instructions (CUTLASS, mma_traits_sm80.hpp and copy_traits_sm75.hpp), so the two must agree.
#include <cuda_pipeline_primitives.h>

#include <cmath>

#include "kernels/cuda/instructions.cuh"
#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

using cuda::Pair;
using TensorTest = DeviceTest;

// A CuTe layout, flattened: lane + 32 × value is written in the digits of `shape`, lowest first.
struct Layout {
  std::vector<int> shape, stride;

  int operator()(int lane, int value) const {
    int index = lane + 32 * value, place = 0;
    for (size_t i = 0; i < shape.size(); index /= shape[i++]) place += index % shape[i] * stride[i];
    return place;
  }
};

__global__ void multiply_fragments(const float* a, const float* b, float* c) {
  a += 8 * threadIdx.x, b += 4 * threadIdx.x, c += 4 * threadIdx.x;
  const auto pair = [](const float* x, int i) { return cuda::to_pair(x[2 * i], x[2 * i + 1]); };
  float sums[4] = {c[0], c[1], c[2], c[3]};
  cuda::multiply_add(sums, {pair(a, 0), pair(a, 1), pair(a, 2), pair(a, 3)}, pair(b, 0),
                     pair(b, 1));
  for (int i = 0; i < 4; ++i) c[i] = sums[i];
}

TEST_F(TensorTest, MultipliesFragmentsLaidOutAsInCute) {
  // SM80_16x8x16_F32BF16BF16F32_TN: places in column-major A [16 × 16], B [8 × 16] and C [16 × 8]
  const Layout a_layout{{4, 8, 2, 2, 2}, {32, 1, 16, 8, 128}};
  const Layout b_layout{{4, 8, 2, 2}, {16, 1, 8, 64}};
  const Layout c_layout{{4, 8, 2, 2}, {32, 1, 16, 8}};
  const auto a = [](int place) { return place * 37 % 256 - 128; };
  const auto b = [](int place) { return place * place % 251 - 100; };
  const auto c = [](int place) { return place; };
  const auto result = [&](int place) {
    int sum = c(place);
    for (int k = 0; k < 16; ++k) sum += a(place % 16 + 16 * k) * b(place / 16 + 8 * k);
    return sum;
  };
  const auto fragments = [](const Layout& layout, int each, auto matrix) {
    std::vector<float> values(32 * each);
    for (int i = 0; i < 32 * each; ++i)
      values[i] = static_cast<float>(matrix(layout(i / each, i % each)));
    return values;
  };
  float* sums = upload(fragments(c_layout, 4, c));
  launch(multiply_fragments, 1, 32, upload(fragments(a_layout, 8, a)),
         upload(fragments(b_layout, 4, b)), sums);
  EXPECT_EQ(download(sums, 128), fragments(c_layout, 4, result));
}

// Lane l's row holds the numbers 8 l .. 8 l + 7, and the rows lie in reverse.
__global__ void load_numbered(Pair* out, bool transposed, int misalignment) {
  __shared__ __align__(16) Pair rows[33][4];
  Pair* row = rows[31 - threadIdx.x];
  for (unsigned i = 0; i < 4; ++i) row[i] = (8 * threadIdx.x + 2 * i) * 0x10001 + 0x10000;
  __syncwarp();
  Pair matrices[4];
  transposed ? cuda::load_transposes(matrices, row)
             : cuda::load_matrices(matrices, row + misalignment);
  for (int m = 0; m < 4; ++m) out[4 * threadIdx.x + m] = matrices[m];
}

TEST_F(TensorTest, LoadsMatricesLaidOutAsInCute) {
  // The destinations of SM75_U32x4_LDSM_N and SM75_U16x8_LDSM_T, in numbers rather than bits
  const Layout plain{{32, 2, 4}, {2, 1, 64}};
  const Layout transpose{{4, 8, 2, 4}, {16, 1, 8, 64}};
  Pair* out = allocate<Pair>(128);
  for (const bool transposed : {false, true}) {
    launch(load_numbered, 1, 32, out, transposed, 0);
    const auto numbers = download(reinterpret_cast<uint16_t*>(out), 256);
    for (int i = 0; i < 256; ++i)
      EXPECT_EQ(numbers[i], (transposed ? transpose : plain)(i / 8, i % 8));
  }
  EXPECT_DEATH(run(load_numbered, 1, 32, out, false, 2), "aligned to 16 bytes");
  EXPECT_DEATH(run(load_numbered, 1, 16, out, false, 0), "deadlock");
}

__global__ void round_pairs(const float* x, Pair* out) {
  out[threadIdx.x] = cuda::to_pair(x[2 * threadIdx.x], x[2 * threadIdx.x + 1]);
}

TEST_F(TensorTest, RoundsToNearestEven) {
  Pair* out = allocate<Pair>(3);
  launch(round_pairs, 1, 3, upload({0x1.01p0F, 0x1.03p0F, 0x1.011p0F, -2, -INFINITY, NAN}), out);
  EXPECT_EQ(download(out, 3), (std::vector<Pair>{0x3f823f80, 0xc0003f81, 0x7fffff80}));
}

// Copies one number in each of two groups and a third in none, and reads them after one wait.
__global__ void read_after_wait(float* x, size_t groups_left, bool finishes) {
  __shared__ float copies[3];
  for (int i = 0; i < 3; ++i) {
    copies[i] = 0;
    __pipeline_memcpy_async(&copies[i], &x[i], sizeof(float));
    if (i < 2) __pipeline_commit();
  }
  __pipeline_wait_prior(groups_left);
  for (int i = 0; i < 3; ++i) x[3 + i] = copies[i];
  __pipeline_commit();
  if (finishes) __pipeline_wait_prior(0);
}

TEST_F(TensorTest, ACopyArrivesOnlyWhenItsGroupIsWaitedFor) {
  float* x = upload({1, 2, 3, 0, 0, 0});
  for (const size_t groups_left : {0, 1, 2}) {
    launch(read_after_wait, 1, 1, x, groups_left, true);
    const auto read = download(x + 3, 3);
    for (size_t i = 0; i < 3; ++i)
      EXPECT_TRUE(i + groups_left < 2 ? read[i] == static_cast<float>(i + 1) : std::isnan(read[i]));
  }
  EXPECT_DEATH(run(read_after_wait, 1, 1, x, 0, false), "never waited for");
}

}  // namespace
}  // namespace hyperclr::emulator
