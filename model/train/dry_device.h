#pragma once

#include "kernels/device.h"

namespace hyperclr {

// Runs nothing and has no memory, but counts what is asked of it. One thread has one at a time.
class DryDevice final : public Device {
 public:
  explicit DryDevice(bool as_gpu);

  size_t bytes_allocated() const;

  bool is_gpu() const override { return as_gpu_; }
  std::string description() const override { return "dry run"; }
  void upload(void* /*device*/, const void* /*host*/, size_t /*bytes*/) override {}
  void download(void* /*host*/, const void* /*device*/, size_t /*bytes*/) override {}
  void zero(void* /*device*/, size_t /*bytes*/) override {}
  void wait() override {}

 private:
  bool as_gpu_;
};

}  // namespace hyperclr
