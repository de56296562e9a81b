#pragma once

#include <algorithm>

#include "kernels/device.h"

namespace hyperclr {

// Runs nothing and has no memory, but counts what is asked of it. One thread has one at a time.
class DryDevice final : public Device {
 public:
  explicit DryDevice(bool as_gpu);

  size_t bytes_allocated() const;
  int64_t bytes_copied() const { return bytes_copied_; }

  bool is_gpu() const override { return as_gpu_; }
  std::string description() const override { return "dry run"; }
  void upload(void* /*device*/, const void* /*host*/, size_t bytes) override {
    bytes_copied_ += static_cast<int64_t>(bytes);
  }
  // All reads as zero.
  void download(void* host, const void* /*device*/, size_t bytes) override {
    std::fill_n(static_cast<std::byte*>(host), bytes, std::byte{});
    bytes_copied_ += static_cast<int64_t>(bytes);
  }
  void zero(void* /*device*/, size_t /*bytes*/) override {}
  void wait() override {}

 private:
  bool as_gpu_;
  int64_t bytes_copied_ = 0;
};

}  // namespace hyperclr
