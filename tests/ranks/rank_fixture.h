// For cases that every process runs. One that returned early would leave the others waiting, so
// they use EXPECT and not ASSERT.
#pragma once

#include "model/train/device_choice.h"
#include "tests/model/every_model.h"

namespace hyperclr::model_tests {

Processes& world();

template <class T>
bool same_in_all_processes(const std::vector<T>& values) {
  std::vector<T> firsts = values;
  world().broadcast(firsts);
  return !world().any(
      !std::ranges::equal(std::as_bytes(std::span(values)), std::as_bytes(std::span(firsts))));
}

// The parameter is a device, "cpu" or "cuda", and some text.
class OnRanks : public testing::TestWithParam<std::tuple<const char*, std::string>> {
 protected:
  void SetUp() override {
    const bool gpu = std::get<0>(GetParam()) == std::string("cuda");
    const DeviceKind kind = gpu ? DeviceKind::cuda : DeviceKind::cpu;
    try {
      joined = open_device(kind, 1, [](std::string_view) {}, world());
      single = gpu ? open_cuda(world().place().local_number) : open_cpu(1);
    } catch (const std::runtime_error& error) {
      if (!gpu || std::getenv("HYPERCLR_REQUIRE_GPU") != nullptr) FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  static const std::string& text() { return std::get<1>(GetParam()); }

  std::unique_ptr<Device> joined;
  std::unique_ptr<Device> single;  // the same hardware, working alone
};

}  // namespace hyperclr::model_tests
