// cp.async at its worst: the destination is spoiled at once, and filled only when the thread that
// asked for the copy waits for its group.
#include "tests/emulator/async_copy.h"

#include <cuda_pipeline_primitives.h>
#include <device_functions.h>

#include <cstring>
#include <vector>

#include "tests/emulator/fault.h"
#include "tests/emulator/launch.h"
#include "tests/emulator/memory.h"

using namespace hyperclr::emulator;

namespace {

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
  size_t commits;  // by its thread, since it was asked for
};

std::vector<Copy> copies_of_thread[kMaxBlockThreads];
size_t in_flight = 0;

std::vector<Copy>& my_copies() {
  return copies_of_thread[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

}  // namespace

void __pipeline_memcpy_async(void* to_shared, const void* from_global, size_t size_and_alignment) {
  const size_t bytes = size_and_alignment;
  require(bytes == 4 || bytes == 8 || bytes == 16, "cp.async copies 4, 8 or 16 bytes");
  require(is_shared_address(to_shared) && is_device_address(from_global),
          "cp.async copies from global to shared memory");
  require(std::bit_cast<uintptr_t>(to_shared) % bytes == 0 &&
              std::bit_cast<uintptr_t>(from_global) % bytes == 0,
          "cp.async: both addresses must be aligned to the size");
  poison(to_shared, bytes);
  my_copies().push_back({to_shared, from_global, bytes, 0});
  ++in_flight;
}

void __pipeline_commit() {
  for (Copy& copy : my_copies()) ++copy.commits;
}

void __pipeline_wait_prior(size_t groups_left) {
  const auto due = [=](const Copy& copy) { return copy.commits > groups_left; };
  for (const Copy& copy : my_copies())
    if (due(copy)) std::memcpy(copy.to, copy.from, copy.bytes);
  in_flight -= std::erase_if(my_copies(), due);
}

void hyperclr::emulator::require_no_copy_in_flight() {
  require(in_flight == 0, "a block ended with a cp.async that it never waited for");
}
