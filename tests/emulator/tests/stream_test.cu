#include <cmath>
#include <thread>

#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

using StreamTest = DeviceTest;

__global__ void add(float* total, float amount) { *total += amount; }

TEST_F(StreamTest, UploadsAreStagedAndDownloadsWaitForSynchronisation) {
  float* value = allocate(1);
  float host = 3;
  cudaMemcpyAsync(value, &host, sizeof(host), cudaMemcpyHostToDevice, stream);
  cudaMemcpyAsync(&host, value, sizeof(host), cudaMemcpyDeviceToHost, stream);
  EXPECT_TRUE(std::isnan(host));
  cudaStreamSynchronize(stream);
  EXPECT_EQ(host, 3);
}

TEST_F(StreamTest, WorkOnAnotherStreamIsNotWaitedFor) {
  float* value = allocate(1);
  cudaMemsetAsync(value, 0, sizeof(float));
  EXPECT_TRUE(std::isnan(download(value, 1)[0]));
  cudaStreamSynchronize(nullptr);
  EXPECT_EQ(download(value, 1)[0], 0);
}

TEST_F(StreamTest, CaptureRunsNothing) {
  float* total = upload({1});
  capture([&] { launch(add, 1, 1, total, 1.F); });
  EXPECT_EQ(download(total, 1)[0], 1);
}

TEST_F(StreamTest, ReplayRepeatsTheCapturedArguments) {
  float* values = upload({0, 0});
  float step = 1;
  const auto calls = [&] {
    launch(add, 1, 1, values, step++);
    cudaMemcpyAsync(values + 1, values, sizeof(float), cudaMemcpyDeviceToDevice, stream);
  };
  capture(calls, 3);
  EXPECT_EQ(download(values, 2), (std::vector<float>{3, 3}));
}

TEST_F(StreamTest, AllocatingOrWaitingDuringCaptureFaults) {
  float* value = allocate(1);
  EXPECT_DEATH(capture([&] { allocate(1); }), "cudaMalloc during capture");
  EXPECT_DEATH(capture([&] { cudaFree(value); }), "cudaFree during capture");
  EXPECT_DEATH(capture([&] { cudaStreamSynchronize(stream); }), "Synchronize during capture");
  EXPECT_DEATH(capture([&] { download(value, 1); }), "pageable host memory during capture");
  EXPECT_DEATH(capture([&] { cudaMemsetAsync(value, 0, 4); }), "left out of the graph");
}

TEST_F(StreamTest, OtherThreadsMayAllocateDuringCapture) {
  float* value = nullptr;
  capture([&] { std::thread([&] { value = allocate(1); }).join(); });
  EXPECT_NE(value, nullptr);
}

}  // namespace
}  // namespace hyperclr::emulator
