#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

using KernelTest = DeviceTest;

constexpr unsigned kAllLanes = ~0U;

template <int kThreads>
__global__ void __launch_bounds__(kThreads) sum_blocks(const float* __restrict__ in, float* out) {
  __shared__ float partial[kThreads / 32];
  float sum = in[blockIdx.x * kThreads + threadIdx.x];
#pragma unroll
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(kAllLanes, sum, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < kThreads / 32; ++warp) sum += partial[warp];
  out[blockIdx.x] = sum;
}

TEST_F(KernelTest, SumsWithShufflesAndSharedMemory) {
  std::vector<float> values(512);
  std::iota(values.begin(), values.end(), 0.F);
  float* sums = allocate(2);
  launch(sum_blocks<256>, 2, 256, upload(values), sums);
  EXPECT_EQ(download(sums, 2), (std::vector<float>{32640, 98176}));
}

__global__ void mark_threads(unsigned* marks, unsigned long long* count) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  atomicOr(&marks[block], 1U << thread);
  atomicAdd(count, 1ULL);
}

TEST_F(KernelTest, RunsEveryThreadOfThreeDimensionsOnce) {
  auto* marks = upload(std::vector<unsigned>(24));
  auto* count = upload<unsigned long long>({0});
  launch(mark_threads, dim3(2, 3, 4), dim3(5, 3, 2), marks, count);
  EXPECT_EQ(download(marks, 24), std::vector(24, (1U << 30) - 1));
  EXPECT_EQ(download(count, 1)[0], 24U * 30);
}

// Half-warp h adds its last lane's id h times, so the halves leave at different times.
__global__ void diverge_by_half_warp(int* out) {
  const int id = static_cast<int>(threadIdx.x), half = id / 16;
  const unsigned mask = 0xffffU << (half % 2 * 16);
  int sum = 0;
  for (int i = 0; i < half; ++i) sum += __shfl_sync(mask, id, 15, 16);
  out[id] = sum;
}

TEST_F(KernelTest, HalfWarpsRunIndependently) {
  int* out = allocate<int>(64);
  launch(diverge_by_half_warp, 1, 64, out);
  const auto sums = download(out, 64);
  for (int id = 0; id < 64; ++id) EXPECT_EQ(sums[id], id / 16 * (id | 15));
}

enum class Sync { none, warp, block };

__global__ void swap_through_shared(unsigned* wrong, unsigned distance, Sync sync) {
  __shared__ __align__(16) unsigned ids[64];
  ids[threadIdx.x] = threadIdx.x;
  if (sync == Sync::warp) __syncwarp();
  if (sync == Sync::block) __syncthreads();
  if (ids[threadIdx.x ^ distance] != (threadIdx.x ^ distance)) atomicAdd(wrong, 1U);
}

TEST_F(KernelTest, MissingSynchronisationGivesWrongResults) {
  const auto wrong_reads = [&](unsigned distance, Sync sync) {
    auto* wrong = upload<unsigned>({0});
    launch(swap_through_shared, 1, 64, wrong, distance, sync);
    return download(wrong, 1)[0];
  };
  EXPECT_EQ(wrong_reads(1, Sync::warp), 0U);
  EXPECT_EQ(wrong_reads(1, Sync::none), 32U);
  EXPECT_EQ(wrong_reads(32, Sync::block), 0U);
  EXPECT_EQ(wrong_reads(32, Sync::warp), 32U);
}

__global__ void record_order(unsigned* next, unsigned* turns) {
  turns[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(next, 1U);
}

TEST_F(KernelTest, BlocksAndThreadsRunInShuffledOrder) {
  auto* turns = allocate<unsigned>(32);
  for (const unsigned blocks : {1U, 32U}) {
    launch(record_order, blocks, 32 / blocks, upload<unsigned>({0}), turns);
    const auto first = download(turns, 32);
    launch(record_order, blocks, 32 / blocks, upload<unsigned>({0}), turns);
    EXPECT_NE(download(turns, 32), first);
  }
}

__global__ void read_shared_before_writing(float* out) {
  __shared__ float value;
  if (threadIdx.x == 0) out[blockIdx.x] = value;
  __syncthreads();
  value = 1;
}

TEST_F(KernelTest, SharedMemoryStartsPoisonedInEveryBlock) {
  static thread_local volatile int host_variable = 0;
  host_variable = 7;
  float* out = allocate(4);
  launch(read_shared_before_writing, 4, 32, out);
  for (const float value : download(out, 4)) EXPECT_TRUE(std::isnan(value));
  EXPECT_TRUE(host_variable == 7);
}

__global__ void fast_sigmoid(float* x) {
  x[threadIdx.x] = __fdividef(1, 1 + __expf(-x[threadIdx.x]));
}

TEST_F(KernelTest, FastMathsIsClose) {
  float* x = upload({1, -200});
  launch(fast_sigmoid, 1, 2, x);
  EXPECT_NEAR(download(x, 2)[0], 0.7310586, 1e-6);
  EXPECT_EQ(download(x, 2)[1], 0);
}

__global__ void split_barrier(int* out) {
  if (threadIdx.x < 32) {
    __syncthreads();
    *out = 1;
  } else {
    __syncthreads();
  }
}

TEST_F(KernelTest, DivergentBarrierFaultsAndNamesItsOrigin) {
  nvtxRangePushA("attention");
  EXPECT_DEATH(run(split_barrier, 1, 64, allocate<int>(1)),
               "divergent barrier.*range attention.*split_barrier");
  nvtxRangePop();
}

__global__ void shuffle_among(unsigned callers, unsigned mask, int source) {
  if (callers >> threadIdx.x & 1) __shfl_sync(mask, 1.F, source);
  __syncthreads();
}

TEST_F(KernelTest, WrongMasksFault) {
  EXPECT_DEATH(run(shuffle_among, 1, 32, kAllLanes, 0xffffU, 0), "omits the calling lane");
  EXPECT_DEATH(run(shuffle_among, 1, 32, 0xffffU, 0xffffU, 16), "omits lane 16");
  EXPECT_DEATH(run(shuffle_among, 1, 32, 0xffffU, kAllLanes, 0), "deadlock in warp 0");
}

TEST_F(KernelTest, LaunchLimitsFault) {
  EXPECT_DEATH(launch(split_barrier, 0, 32, nullptr), "invalid launch: a grid");
  EXPECT_DEATH(launch(split_barrier, dim3(1, 65536), 32, nullptr), "invalid launch: a grid");
  EXPECT_DEATH(launch(split_barrier, 1, dim3(32, 33), nullptr), "invalid launch: a block");
}

TEST_F(KernelTest, LaunchBoundsHold) {
#if !defined(__x86_64__) || defined(__clang__)
  GTEST_SKIP() << "launch bounds are recorded only by g++ on x86-64";
#endif
  cudaFuncAttributes attributes{};
  ASSERT_EQ(cudaFuncGetAttributes(&attributes, sum_blocks<128>), cudaSuccess);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 128);
  EXPECT_DEATH(launch(sum_blocks<128>, 1, 256, nullptr, nullptr), "the limit is 128");
}

}  // namespace
}  // namespace hyperclr::emulator
