#include <cmath>
#include <cstdint>

#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

using MemoryTest = DeviceTest;

struct Slot {
  int index;
  float* values;
};

__global__ void store(Slot slot) { slot.values[slot.index] = 1; }
__global__ void load(const float* values, const int* index, float* out) { *out = values[*index]; }
__global__ void store_four(float* at) { *reinterpret_cast<float4*>(at) = make_float4(1, 2, 3, 4); }
__global__ void load_four(const float* at, float4* out) {
  *out = *reinterpret_cast<const float4*>(at);
}

TEST_F(MemoryTest, ReportsOneDeviceThatCanFillUp) {
  int count = 0;
  cudaDeviceProp properties{};
  cudaGetDeviceCount(&count);
  cudaGetDeviceProperties(&properties, 0);
  EXPECT_STREQ(properties.name, "Emulated GPU");
  EXPECT_EQ(cudaSetDevice(count), cudaErrorInvalidDevice);

  void* pointer = nullptr;
  EXPECT_EQ(cudaMalloc(&pointer, properties.totalGlobalMem + 1), cudaErrorMemoryAllocation);
  EXPECT_STREQ(cudaGetErrorString(cudaGetLastError()), "out of memory");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(MemoryTest, StartsAlignedAndPoisoned) {
  EXPECT_EQ(reinterpret_cast<uintptr_t>(allocate(3)) % 16, 0U);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(allocate(192)) % 256, 0U);
  for (const float value : download(allocate(5), 5)) EXPECT_TRUE(std::isnan(value));
  EXPECT_DEATH(run(load, 1, 1, allocate(1), allocate<int>(1), allocate(1)),
               "illegal address|out-of-range");
}

TEST_F(MemoryTest, HostAccessFaults) {
  volatile float* values = upload({1, 2});
  cudaStreamSynchronize(stream);
  EXPECT_DEATH(values[1] = 0, "host access to device memory at byte 4");
  EXPECT_DEATH(values[0] = values[1], "host access to device memory at byte 4");
}

TEST_F(MemoryTest, HostPointersInArgumentsFault) {
  std::vector<float> on_heap(4);
  float on_stack = 0;
  EXPECT_DEATH(launch(store_four, 1, 1, on_heap.data()), "host pointer at byte 0");
  EXPECT_DEATH(launch(store, 1, 1, Slot{0, &on_stack}), "host pointer at byte 8");
}

TEST_F(MemoryTest, OutOfRangeAccessFaults) {
  EXPECT_DEATH(run(store, 1, 1, Slot{4, allocate(4)}), "out-of-range access at byte 16.*by thread");
  EXPECT_DEATH(run(store, 1, 1, Slot{3, allocate(3)}), "out-of-range write at byte 12");
  EXPECT_DEATH(run(store, 1, 1, Slot{-1, allocate(4)}), "out-of-range write at byte -4");
  EXPECT_DEATH(run(load, 1, 1, allocate(4), upload<int>({4}), allocate(1)), "out-of-range access");

  float* out = upload({0});
  launch(load, 1, 1, upload({1, 2, 3}), upload<int>({3}), out);
  EXPECT_TRUE(std::isnan(download(out, 1)[0]));
}

TEST_F(MemoryTest, FreedMemoryFaults) {
  float* values = nullptr;
  cudaMalloc(&values, 16);
  cudaFree(values);
  EXPECT_DEATH(run(store, 1, 1, Slot{0, values}), "access to freed device memory");
  EXPECT_DEATH(cudaFree(values), "not the start of a live allocation");
}

TEST_F(MemoryTest, MisalignedVectorsFault) {
  float* values = allocate(8);
  launch(store_four, 1, 1, values + 4);
  EXPECT_EQ(download(values + 4, 4), (std::vector<float>{1, 2, 3, 4}));
  EXPECT_DEATH(run(store_four, 1, 1, values + 1), "misaligned address");
  EXPECT_DEATH(run(load_four, 1, 1, values + 2, allocate<float4>(1)), "misaligned address");
}

TEST_F(MemoryTest, WrongCopiesFault) {
  float* values = allocate(4);
  float host[8] = {};
  EXPECT_DEATH(cudaMemcpyAsync(values, host, 4, cudaMemcpyDeviceToHost, stream), "direction");
  EXPECT_DEATH(cudaMemcpyAsync(values, host, 20, cudaMemcpyHostToDevice, stream), "out of range");
  EXPECT_DEATH(cudaMemcpyAsync(values, values + 1, 8, cudaMemcpyDefault, stream), "overlaps");
  EXPECT_DEATH(cudaMemsetAsync(host, 0, 4, stream), "not device memory");
}

}  // namespace
}  // namespace hyperclr::emulator
