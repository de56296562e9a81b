#include "kernels/cuda/nccl.h"

#include <nccl.h>

#include <exception>
#include <thread>
#include <utility>

#include "kernels/cuda/library.h"
#include "kernels/processes/processes.h"

namespace hyperclr::cuda {
namespace {

struct Functions {
  Library library{"nccl", NCCL_MAJOR, "NCCL"};
  HYPERCLR_FUNCTION(ncclAllGather);
  HYPERCLR_FUNCTION(ncclAllReduce);
  HYPERCLR_FUNCTION(ncclCommAbort);
  HYPERCLR_FUNCTION(ncclCommDestroy);
  HYPERCLR_FUNCTION(ncclCommGetAsyncError);
  HYPERCLR_FUNCTION(ncclCommInitRank);
  HYPERCLR_FUNCTION(ncclGetErrorString);
  HYPERCLR_FUNCTION(ncclGetUniqueId);
};

class Nccl final : public Collectives {
 public:
  Nccl(Processes& processes, cudaStream_t stream)
      : stream_(stream), process_(processes.own_number()) {
    std::vector<ncclUniqueId> id(1);
    if (processes.leads()) check(api_.ncclGetUniqueId(id.data()));
    processes.broadcast(id);
    check(api_.ncclCommInitRank(&communicator_, processes.size(), id[0], process_));
  }

  // Destroying waits for the other processes, which may be waiting to hear of this one's failure.
  ~Nccl() override {
    if (communicator_ != nullptr && std::uncaught_exceptions() == 0)
      api_.ncclCommDestroy(communicator_);
  }

  void sum(float* values, size_t count) override {
    check(api_.ncclAllReduce(values, values, count, ncclFloat32, ncclSum, communicator_, stream_));
  }

  void gather(void* all, size_t bytes_each) override {
    const std::byte* own = static_cast<std::byte*>(all) + process_ * bytes_each;
    check(api_.ncclAllGather(own, all, bytes_each, ncclInt8, communicator_, stream_));
  }

  // Aborting releases the kernels at once, but returns only when the graphs that captured them
  // have been destroyed, which the exception sees to.
  void throw_if_failed() override {
    if (communicator_ == nullptr) throw std::runtime_error("NCCL has failed before");
    ncclResult_t status = ncclSuccess;
    check(api_.ncclCommGetAsyncError(communicator_, &status));
    if (status == ncclSuccess) return;
    std::thread(api_.ncclCommAbort, std::exchange(communicator_, nullptr)).detach();
    check(status);
  }

 private:
  void check(ncclResult_t status) const {
    if (status == ncclSuccess) return;
    throw std::runtime_error(fmt::format("NCCL failed: {}; with NCCL_DEBUG=WARN it says more",
                                         api_.ncclGetErrorString(status)));
  }

  const Functions& api_ = loaded<Functions>();
  ncclComm_t communicator_ = nullptr;
  cudaStream_t stream_;
  int process_;
};

}  // namespace

std::unique_ptr<Collectives> open_nccl(Processes& processes, cudaStream_t stream) {
  return std::make_unique<Nccl>(processes, stream);
}

}  // namespace hyperclr::cuda
