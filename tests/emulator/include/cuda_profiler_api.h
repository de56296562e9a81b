// Stand-in for the calls that tell a profiler when to record.
#pragma once

#include "tests/emulator/include/cuda_runtime_api.h"

extern "C" {
cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
}
