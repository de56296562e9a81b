// Takes the place of the CUDA back end in a build without the toolkit.
#include <stdexcept>

#include "kernels/device.h"

namespace hyperclr {

std::unique_ptr<Device> open_cuda(int /*number*/) {
  throw std::runtime_error("this program was built without the CUDA toolkit");
}

}  // namespace hyperclr
