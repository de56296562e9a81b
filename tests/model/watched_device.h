#pragma once

#include <map>
#include <typeindex>

#include "kernels/device.h"

namespace hyperclr::model_tests {

// Passes all work on to another device, and lets a test look at, or spoil, what an op touches.
class WatchedDevice final : public Device {
 public:
  // A hook cannot copy memory while a step is captured, and a replay does not call it.
  enum class Launches { direct, replayed };

  explicit WatchedDevice(Device& inner, Launches launches = Launches::direct);

  template <class Op, class Hook>
  void before(Hook hook) {
    before_[typeid(Op)] = [hook](const void* op) { hook(*static_cast<const Op*>(op)); };
  }
  template <class Op, class Hook>
  void after(Hook hook) {
    after_[typeid(Op)] = [hook](const void* op) { hook(*static_cast<const Op*>(op)); };
  }

  // Adds to one number in device memory.
  void nudge(float* value, float amount);

  int64_t ops_launched() const { return ops_launched_; }
  // Of all watched devices together.
  static int64_t allocations();

  bool is_gpu() const override { return inner_.is_gpu(); }
  int host_threads() const override { return inner_.host_threads(); }
  std::string description() const override { return inner_.description(); }
  void upload(void* device, const void* host, size_t bytes) override {
    inner_.upload(device, host, bytes);
  }
  void download(void* host, const void* device, size_t bytes) override {
    inner_.download(host, device, bytes);
  }
  void zero(void* device, size_t bytes) override { inner_.zero(device, bytes); }
  void wait() override { inner_.wait(); }
  void in_range(const char* name, const std::function<void()>& launches) override {
    inner_.in_range(name, launches);
  }
  Replay capture(std::function<void()> launches) override {
    if (launches_ == Launches::direct) return {launches};
    return inner_.capture(inner_.is_gpu() ? [&] { with_scratch_apart(launches); } : launches);
  }
  void fence() override { inner_.fence(); }

 private:
  struct Relay;
  using Hooks = std::map<std::type_index, std::function<void(const void*)>>;

  Device& inner_;
  Launches launches_;
  Hooks before_;
  Hooks after_;
  int64_t ops_launched_ = 0;
};

}  // namespace hyperclr::model_tests
