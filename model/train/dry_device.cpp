#include "model/train/dry_device.h"

namespace hyperclr {
namespace {

struct Idle {
  template <class Op>
  static void run(const Op& /*op*/, Device& /*device*/) {}
};

constexpr OpTable kIdleOps = OpTable::of<Idle>();

thread_local size_t allocated = 0;

// The host never reads a device's memory, so an address only has to differ from all others.
void* allocate(size_t bytes) {
  const size_t address = Arena::kAlignment + allocated;
  allocated += round_up(bytes, Arena::kAlignment);
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

DryDevice::DryDevice(bool as_gpu)
    : Device(kIdleOps, {allocate, [](void* /*block*/) {}}), as_gpu_(as_gpu) {
  allocated = 0;
}

size_t DryDevice::bytes_allocated() const { return allocated; }

}  // namespace hyperclr
