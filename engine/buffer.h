#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device.h"

namespace hyperclr {

template <class T>
std::vector<T> download(Device& device, const T* data, size_t count) {
  std::vector<T> values(count);
  device.download(values.data(), data, count * sizeof(T));
  return values;
}

// An array in device memory that outlives a step. An empty one has a null address.
template <class T>
class Buffer {
 public:
  // Starts as zeros.
  Buffer(Device& device, size_t size)
      : device_(&device), size_(size), data_(nullptr, device.memory().release) {
    if (size == 0) return;
    data_.reset(device.memory().allocate(size * sizeof(T)));
    device.zero(data(), size * sizeof(T));
  }
  Buffer(Device& device, std::span<const T> values) : Buffer(device, values.size()) {
    write(values);
  }
  Buffer(Device& device, const std::vector<T>& values) : Buffer(device, std::span(values)) {}

  T* data() const { return static_cast<T*>(data_.get()); }
  size_t size() const { return size_; }

  // Fills the start of the buffer.
  void write(std::span<const T> values) {
    device_->upload(data(), values.data(), values.size_bytes());
  }
  std::vector<T> read() const { return download(*device_, data(), size_); }

 private:
  Device* device_;
  size_t size_;
  std::unique_ptr<void, void (*)(void*)> data_;
};

// Host values for a device to read. A CPU reads them in place, so they must outlive this.
template <class T>
class Mirror {
 public:
  Mirror(Device& device, const std::vector<T>& values)
      : copy_(device, device.is_gpu() ? values.size() : 0),
        data_(device.is_gpu() ? copy_.data() : const_cast<T*>(values.data())) {
    if (device.is_gpu()) copy_.write(values);
  }

  // Not to be written. It is not const because a tape's tensors are not.
  T* data() const { return data_; }

 private:
  Buffer<T> copy_;
  T* data_;
};

}  // namespace hyperclr
