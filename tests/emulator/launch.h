// Checks a kernel launch and queues its grid.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "tests/emulator/include/cuda_runtime_api.h"

namespace hyperclr::emulator {

// Queues one call of `body` per thread. `kernel` is the function that it calls.
void launch_kernel(const cudaLaunchConfig_t& config, const void* kernel,
                   std::function<void()> body);

// Whether it lies in the shared memory of the kernel that is running.
bool is_shared_address(const void* address);

void require_no_host_pointer(const void* kernel, std::span<const std::byte> argument);

// Finds host pointers, also inside structs and lambdas.
template <class T>
void check_argument([[maybe_unused]] const void* kernel, [[maybe_unused]] T argument) {
#if __has_builtin(__builtin_clear_padding)
  if constexpr (alignof(T) >= alignof(void*)) {
    __builtin_clear_padding(&argument);  // Padding may hold stale addresses.
    require_no_host_pointer(kernel, std::as_bytes(std::span(&argument, 1)));
  }
#endif
}

}  // namespace hyperclr::emulator
