// Streams and graphs. Work runs as late as CUDA allows: when the host waits for it.
#pragma once

#include <functional>

#include "tests/emulator/fault.h"
#include "tests/emulator/include/cuda_runtime_api.h"

namespace hyperclr::emulator {

// Adds work to the stream, or to the graph that it captures. `run` holds its arguments by value.
void enqueue(cudaStream_t stream, Origin origin, std::function<void()> run);

bool is_capturing(cudaStream_t stream);

// For calls that allocate or wait: faults if this thread is capturing.
void forbid_during_capture(const char* call);

// Faults with `message` if any stream has work that has not run.
void require_idle(const char* message);

// Runs the work of every stream, on behalf of `call`.
void synchronise_device(const char* call);

}  // namespace hyperclr::emulator
