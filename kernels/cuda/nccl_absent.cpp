// Takes the place of nccl.cpp in a build without NCCL's header.
#include <stdexcept>

#include "kernels/cuda/nccl.h"

namespace hyperclr::cuda {

std::unique_ptr<Collectives> open_nccl(Processes& /*processes*/, cudaStream_t /*stream*/) {
  throw std::runtime_error(
      "several GPUs need NCCL, and this program was built without it; install NCCL and build "
      "again, or start one rank");
}

}  // namespace hyperclr::cuda
