// Device memory: pages that open only while device work runs, with guards around each allocation.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <mutex>

namespace hyperclr::emulator {

constexpr size_t kDeviceBytes = size_t{4} << 30;

// Host threads take turns on the device.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_device();

// Returns poisoned memory, or null when the device is full.
void* allocate(size_t bytes);
void release(void* pointer);
size_t free_bytes();

// Fills with words that are NaN as floats and far out of range as indices.
void poison(void* begin, size_t bytes);

// True for guards and freed memory too.
bool is_device_address(const void* address);

struct Region {
  const char* name;
  const void* begin;
  size_t bytes;
};

// Faults unless the region is empty or lies within one live allocation.
void require_on_device(const Region& region);

// Faults unless all are on the device and no output overlaps another region.
void require_disjoint(std::initializer_list<Region> outputs, std::initializer_list<Region> inputs);

// Opens device memory while it lives.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();

  // Faults if anything was written to the open bytes around an allocation.
  void check_canaries() const;
};

}  // namespace hyperclr::emulator
