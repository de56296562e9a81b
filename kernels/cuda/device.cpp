#include "kernels/cuda/device.h"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

namespace hyperclr {
namespace cuda {
namespace {

void* allocate(size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes),
        "allocate memory (lower batch_tokens or dim, or use --device cpu)");
  return block;
}

constexpr Memory kGpuMemory{allocate, [](void* block) { cudaFree(block); }};

template <class T>
std::shared_ptr<T> owned(T* handle, cudaError_t (*destroy)(T*)) {
  return {handle, destroy};
}

cudaStream_t open_stream() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "ask for its driver");
  if (driver == 0) throw std::runtime_error("there is no NVIDIA driver");
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  check(cudaSetDevice(0), "open the GPU");
  check_architecture();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

}  // namespace

CudaDevice::CudaDevice()
    : Device(ops(), kGpuMemory),
      stream_(owned(open_stream(), cudaStreamDestroy)),
      cublas_(stream(), kGpuMemory) {}

std::string CudaDevice::description() const {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0), "describe the GPU");
  return fmt::format("{}, sm_{}{}", gpu.name, gpu.major, gpu.minor);
}

// Copies wait, so that pageable host memory is never in use after they return.
void CudaDevice::upload(void* device, const void* host, size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream()), "copy to the GPU");
  wait();
}

void CudaDevice::download(void* host, const void* device, size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream()),
        "copy from the GPU");
  wait();
}

void CudaDevice::zero(void* device, size_t bytes) {
  check(cudaMemsetAsync(device, 0, bytes, stream()), "clear memory");
}

void CudaDevice::wait() { check(cudaStreamSynchronize(stream()), "finish its work"); }

void CudaDevice::in_range(const char* name, const std::function<void()>& launches) {
  struct Range {
    explicit Range(const char* title) { nvtxRangePushA(title); }
    ~Range() { nvtxRangePop(); }
  } range(name);
  launches();
}

std::function<void()> CudaDevice::capture(std::function<void()> launches) {
  cudaGraph_t recorded = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "begin a capture");
  try {
    launches();
  } catch (...) {
    if (cudaStreamEndCapture(stream(), &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    throw;
  }
  check(cudaStreamEndCapture(stream(), &recorded), "capture a graph");
  const auto graph = owned(recorded, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate a graph");
  return [replay = owned(executable, cudaGraphExecDestroy), on = stream_] {
    check(cudaGraphLaunch(replay.get(), on.get()), "replay a graph");
  };
}

const Cusparse& CudaDevice::cusparse() {
  if (!cusparse_) cusparse_.emplace(stream());
  return *cusparse_;
}

}  // namespace cuda

std::unique_ptr<Device> open_cuda() { return std::make_unique<cuda::CudaDevice>(); }

}  // namespace hyperclr
