// NCCL is opened when processes join, so one process needs none.
#pragma once

#include <cuda_runtime.h>

#include <memory>

namespace hyperclr {

class Processes;

namespace cuda {

// Collectives in device memory, in the order of one stream. A graph may capture them, and must
// then be destroyed before this is.
class Collectives {
 public:
  virtual ~Collectives() = default;

  virtual void sum(float* values, size_t count) = 0;
  // Process r has written the bytes from r × bytes_each on.
  virtual void gather(void* all, size_t bytes_each) = 0;
  // If a collective has failed since it was enqueued, ends them all, and throws.
  virtual void throw_if_failed() = 0;
};

// Every process calls this at once, with its own GPU current.
std::unique_ptr<Collectives> open_nccl(Processes& processes, cudaStream_t stream);

}  // namespace cuda
}  // namespace hyperclr
