#pragma once

#include "kernels/cuda/device.h"

namespace hyperclr::cuda {

// Schedules the launches, and captures them as one CUDA graph with branches.
Replay capture_graph(std::span<const Launch> launches, CudaDevice& device);

}  // namespace hyperclr::cuda
