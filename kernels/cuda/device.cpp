#include "kernels/cuda/device.h"

#include <cuda_profiler_api.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

namespace hyperclr {
namespace cuda {
namespace {

void* allocate(size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes), "allocate memory (lower batch_tokens or dim, or use the CPU)");
  return block;
}

constexpr int kFirstWithBf16 = 80;  // tensor cores for it, and cp.async
constexpr Memory kGpuMemory{allocate, [](void* block) { cudaFree(block); }};

template <class T>
std::shared_ptr<T> owned(T* handle, cudaError_t (*destroy)(T*)) {
  return {handle, destroy};
}

cudaStream_t open_stream(int number) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "ask for its driver");
  if (driver == 0) throw std::runtime_error("there is no NVIDIA driver");
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  check(cudaSetDevice(number % count), "open the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

cudaDeviceProp properties() {
  int number = 0;
  check(cudaGetDevice(&number), "name the GPU");
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, number), "describe the GPU");
  return gpu;
}

}  // namespace

CudaDevice::CudaDevice(int number)
    : Device(ops(), kGpuMemory),
      stream_(owned(open_stream(number), cudaStreamDestroy)),
      has_bf16_(compiled_architecture() >= kFirstWithBf16),
      properties_(properties()) {}

std::string CudaDevice::description() const {
  return fmt::format("{}, sm_{}{}", properties_.name, properties_.major, properties_.minor);
}

size_t CudaDevice::free_bytes() const {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "ask for its free memory");
  return free;
}

std::string CudaDevice::serial_number() const {
  std::string text;
  for (const unsigned char byte : properties_.uuid.bytes) text += fmt::format("{:02x}", byte);
  return text;
}

int CudaDevice::slices(int tasks, int most, int resident_blocks) const {
  const int places = properties_.multiProcessorCount * resident_blocks;
  return greater(1, lesser(most, places / greater(1, tasks)));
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

void CudaDevice::join(Processes& processes) {
  nccl_ = open_nccl(processes, stream());
  Device::join(processes);
}

// Only the GPU knows a count, and a graph keeps the sizes that it captured, so capacities travel.
void CudaDevice::sum_over_processes(Rows rows, Out x) {
  nccl_->sum(x.data, static_cast<size_t>(rows.capacity) * x.width);
}

void CudaDevice::gather_from_processes(Rows own, void* all, size_t row_bytes) {
  nccl_->gather(all, own.capacity * row_bytes);
}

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
    cudaGetLastError();  // or CUB would report a spoilt capture as its own failure
    throw;
  }
  check(cudaStreamEndCapture(stream(), &recorded), "capture a graph");
  const auto graph = owned(recorded, cudaGraphDestroy);
  check(cudaGraphGetNodes(graph.get(), nullptr, &graph_nodes_), "count a graph's nodes");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate a graph");
  return [replay = owned(executable, cudaGraphExecDestroy), on = stream_] {
    check(cudaGraphLaunch(replay.get(), on.get()), "replay a graph");
  };
}

// The waits keep earlier work out of the capture, and all of `work` in it.
void CudaDevice::profiled(const std::function<void()>& work) {
  wait();
  check(cudaProfilerStart(), "start the profiler");
  work();
  wait();
  check(cudaProfilerStop(), "stop the profiler");
}

const Cublas& CudaDevice::cublas() {
  if (!cublas_) cublas_.emplace(stream(), kGpuMemory);
  return *cublas_;
}

const Cusparse& CudaDevice::cusparse() {
  if (!cusparse_) cusparse_.emplace(stream());
  return *cusparse_;
}

}  // namespace cuda

std::unique_ptr<Device> open_cuda(int number) { return std::make_unique<cuda::CudaDevice>(number); }

}  // namespace hyperclr
