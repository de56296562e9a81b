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

// Values in host memory, which are its own or borrowed. A copy always has its own.
template <class T>
class HostArray : public std::span<T> {
 public:
  HostArray() = default;
  HostArray(std::vector<T> values) : std::span<T>(values), own_(std::move(values)) {}
  HostArray(T* borrowed, size_t size) : std::span<T>(borrowed, size) {}
  HostArray(const HostArray& other) : HostArray(std::vector<T>(other.begin(), other.end())) {}
  HostArray(HostArray&&) = default;
  HostArray& operator=(const HostArray& other) { return *this = HostArray(other); }
  HostArray& operator=(HostArray&&) = default;

 private:
  std::vector<T> own_;
};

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
  // A CPU lends its memory, so the values change with the buffer's.
  HostArray<T> on_host() const {
    return device_->is_gpu() ? HostArray<T>(read()) : HostArray<T>(data(), size_);
  }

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
