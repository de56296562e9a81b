// The runtime's device queries, allocations and copies. Only what a correct program can meet comes
// back as an error code: a missing device or a full one. Misuse is a fault.
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>

#include <cstring>
#include <utility>
#include <vector>

#include "tests/emulator/architecture.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

using namespace hyperclr::emulator;

namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local int current_device = 0;

cudaError_t fail(cudaError_t error) { return last_error = error; }

cudaMemcpyKind direction(const void* to, const void* from) {
  if (is_device_address(from))
    return is_device_address(to) ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return is_device_address(to) ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 13000;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = gpus();
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= gpus()) return fail(cudaErrorInvalidDevice);
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device < 0 || device >= gpus()) return fail(cudaErrorInvalidDevice);
  *properties = {.name = "Emulated GPU",
                 .uuid = {{static_cast<char>(device)}},
                 .totalGlobalMem = kDeviceBytes,
                 .major = kGpuArchitecture / 10,
                 .minor = kGpuArchitecture % 10,
                 .multiProcessorCount = multiprocessors()};
  return cudaSuccess;
}

cudaError_t cudaProfilerStart() {
  require_idle("cudaProfilerStart would record earlier work: synchronise first");
  return cudaSuccess;
}

cudaError_t cudaProfilerStop() {
  require_idle("cudaProfilerStop would miss work that has not run: synchronise first");
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    default:
      return "no such device";
  }
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = free_bytes();
  *total = kDeviceBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  forbid_during_capture("cudaMalloc");
  *pointer = bytes > 0 ? allocate(bytes) : nullptr;
  return *pointer != nullptr || bytes == 0 ? cudaSuccess : fail(cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  synchronise_device("cudaFree");
  release(pointer);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  const cudaMemcpyKind actual = direction(to, from);
  require(kind == actual || kind == cudaMemcpyDefault,
          "cudaMemcpyAsync: the pointers do not match the direction");
  require(actual == cudaMemcpyDeviceToDevice || !is_capturing(stream),
          "cudaMemcpyAsync with pageable host memory during capture");
  const Region target{"cudaMemcpyAsync: the destination", to, bytes};
  const Region source{"cudaMemcpyAsync: the source", from, bytes};
  std::function<void()> copy = [=] { std::memcpy(to, from, bytes); };

  if (actual == cudaMemcpyHostToHost) {
    cudaStreamSynchronize(stream);
    copy();
    return cudaSuccess;
  }
  if (actual == cudaMemcpyHostToDevice) {
    // Pageable memory is staged before the call returns, so the caller may reuse it.
    require_on_device(target);
    const auto* begin = static_cast<const char*>(from);
    copy = [=, staged = std::vector(begin, begin + bytes)] {
      std::memcpy(to, staged.data(), bytes);
    };
  } else if (actual == cudaMemcpyDeviceToHost) {
    require_on_device(source);
    poison(to, bytes);  // Nothing is promised until the stream is synchronised.
  } else {
    require_disjoint({target}, {source});
  }
  enqueue(stream, Origin::here("cudaMemcpyAsync"), std::move(copy));
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  require_on_device({"cudaMemsetAsync: the destination", to, bytes});
  enqueue(stream, Origin::here("cudaMemsetAsync"), [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}
