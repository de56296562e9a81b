// What the emulator's tests share. They are ordinary CUDA, so nvcc compiles them too.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <vector>

namespace hyperclr::emulator {

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  }

  void TearDown() override {
    for (void* pointer : allocations_) cudaFree(pointer);
    cudaStreamDestroy(stream);
  }

  template <class T = float>
  T* allocate(size_t count) {
    T* pointer = nullptr;
    EXPECT_EQ(cudaMalloc(&pointer, count * sizeof(T)), cudaSuccess);
    allocations_.push_back(pointer);
    return pointer;
  }

  template <class T = float>
  T* upload(const std::vector<T>& values) {
    T* pointer = allocate<T>(values.size());
    cudaMemcpyAsync(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice,
                    stream);
    return pointer;
  }

  template <class T>
  std::vector<T> download(const T* pointer, size_t count) {
    std::vector<T> values(count);
    cudaMemcpyAsync(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return values;
  }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, dim3 grid, dim3 block, Arguments... arguments) {
    const cudaLaunchConfig_t config{.gridDim = grid, .blockDim = block, .stream = stream};
    EXPECT_EQ(cudaLaunchKernelEx(&config, kernel, arguments...), cudaSuccess);
  }

  template <class... Arguments>
  void run(Arguments... arguments) {
    launch(arguments...);
    cudaStreamSynchronize(stream);
  }

  template <class Calls>
  void capture(Calls calls, int replays = 0) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    calls();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
    cudaGraphDestroy(graph);
    for (int i = 0; i < replays; ++i) cudaGraphLaunch(executable, stream);
    cudaGraphExecDestroy(executable);
  }

  cudaStream_t stream = nullptr;

 private:
  std::vector<void*> allocations_;
};

}  // namespace hyperclr::emulator
