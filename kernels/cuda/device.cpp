#include "kernels/cuda/device.h"

#include <cuda_profiler_api.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <thread>
#include <utility>

#include "kernels/cuda/graph.h"

namespace hyperclr {
namespace cuda {
namespace {

void* allocate(size_t bytes) {
  void* block = nullptr;
  check(cudaMalloc(&block, bytes), "allocate memory (lower batch_tokens or dim, or use the CPU)");
  return block;
}

constexpr int kFirstWithBf16 = 80;  // tensor cores for it, and cp.async
constexpr int32_t kCounters = 1 << 16;
constexpr Memory kGpuMemory{allocate, [](void* block) { cudaFree(block); }};

// Sets a pointer for the span of its life.
template <class T>
class Pointing {
 public:
  Pointing(T*& pointer, T& target) : pointer_(pointer) { pointer = &target; }
  ~Pointing() { pointer_ = nullptr; }
  Pointing(const Pointing&) = delete;
  Pointing& operator=(const Pointing&) = delete;

 private:
  T*& pointer_;
};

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
      properties_(properties()),
      counters_(owned(allocate(kCounters * sizeof(unsigned)), cudaFree)) {
  CudaDevice::zero(counters_.get(), kCounters * sizeof(unsigned));
}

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

// A chain's block takes this many rows, so that each multiprocessor has one.
int32_t CudaDevice::filling_rows() const { return 16 * properties_.multiProcessorCount; }

unsigned* CudaDevice::counters(int32_t count) {
  if (counters_used_ + count > kCounters) counters_used_ = 0;
  return static_cast<unsigned*>(counters_.get()) +
         std::exchange(counters_used_, counters_used_ + count);
}

void CudaDevice::submit(Launch launch) {
  recording_ != nullptr ? recording_->push_back(std::move(launch)) : launch.enqueue();
}

void CudaDevice::fence() {
  if (recording_ != nullptr) recording_->push_back({{}, [] {}});
}

// Copies wait, so that pageable host memory is never in use after they return. The call
// itself may block too, and would not see a collective fail.
void CudaDevice::upload(void* device, const void* host, size_t bytes) {
  if (bytes == 0) return;
  if (nccl_) wait();
  check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream()), "copy to the GPU");
  wait();
}

void CudaDevice::download(void* host, const void* device, size_t bytes) {
  if (bytes == 0) return;
  if (nccl_) wait();
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream()),
        "copy from the GPU");
  wait();
}

void CudaDevice::zero(void* device, size_t bytes) {
  if (bytes == 0) return;
  const Matrix<std::byte> all{static_cast<std::byte*>(device), static_cast<int32_t>(bytes)};
  submit({bytes <= INT32_MAX ? Uses().any(all) : Uses(),
          [=, this] { check(cudaMemsetAsync(device, 0, bytes, stream()), "clear memory"); }});
}

// A collective whose peer or network has failed never ends, so that is watched for.
void CudaDevice::wait() {
  while (nccl_ && cudaStreamQuery(stream()) == cudaErrorNotReady) {
    nccl_->throw_if_failed();
    std::this_thread::yield();
  }
  check(cudaStreamSynchronize(stream()), "finish its work");
}

void CudaDevice::join(Processes& processes) {
  nccl_ = open_nccl(processes, stream());
  Device::join(processes);
}

// Only the GPU knows a count, and a graph keeps the sizes that it captured, so capacities travel.
void CudaDevice::sum_over_processes(Rows rows, Out x) {
  submit({{}, [=, this] { nccl_->sum(x.data, static_cast<size_t>(rows.capacity) * x.width); }});
}

void CudaDevice::gather_from_processes(Rows own, void* all, size_t row_bytes) {
  submit({{}, [=, this] { nccl_->gather(all, own.capacity * row_bytes); }});
}

void CudaDevice::in_range(const char* name, const std::function<void()>& launches) {
  struct Range {
    explicit Range(const char* title) { nvtxRangePushA(title); }
    ~Range() { nvtxRangePop(); }
  } range(name);
  launches();
}

Replay CudaDevice::capture(std::function<void()> launches) {
  std::vector<Launch> recorded;
  {
    const Pointing recording(recording_, recorded);
    with_scratch_apart(launches);
  }
  return capture_graph(recorded, *this);
}

std::optional<double> CudaDevice::tensor_core_share(const std::function<void()>& launches) {
  Tally tally;
  const Pointing counting(tally_, tally);
  launches();
  return tally.on_tensor_cores / tally.all;
}

// The waits keep earlier work out of the capture, and all of `work` in it.
void CudaDevice::profiled(const std::function<void()>& work) {
  wait();
  check(cudaProfilerStart(), "start the profiler");
  work();
  wait();
  check(cudaProfilerStop(), "stop the profiler");
}

void CudaDevice::multiply(Sink c, int rows, int depth, Cublas::Factor a, Cublas::Factor b,
                          Precision precision) {
  if (!cublas_) cublas_.emplace(stream(), kGpuMemory);
  submit({{}, [=, this] { cublas_->multiply(c, rows, depth, a, b, on_tensor_cores(precision)); }});
}

void CudaDevice::add_product(Out c, const Cusparse::Csr& a, In b, Arena::Scope& scratch) {
  if (!cusparse_) cusparse_.emplace(stream());
  submit({{}, cusparse_->product(c, a, b, scratch)});
}

}  // namespace cuda

std::unique_ptr<Device> open_cuda(int number) { return std::make_unique<cuda::CudaDevice>(number); }

}  // namespace hyperclr
