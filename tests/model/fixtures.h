// Small logs, small models and the devices that run them.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/device.h"
#include "model/data/log.h"
#include "model/train/trainer.h"
#include "tests/reference/dense.h"

namespace hyperclr::model_tests {

using reference::Dense;
using reference::Integers;
using reference::Lists;

// A model's preset, changed by assignments such as "dim=16 gate=false".
Settings settings_with(const std::string& assignments, std::string_view model = "hyperclr");
// The same for a narrow model with short windows, and with nothing left to choose.
inline constexpr const char* kSmall =
    "seed=7 dim=16 max_len=6 batch_tokens=20 ema=0.5 filter_seen=true ";
Settings small_settings(const std::string& assignments = {}, std::string_view model = "hyperclr");

// Without times.
Histories histories_of(const Lists& lists);
Lists lists_of(const Histories& histories);

// Has histories of several windows, repeats, one-event windows, a one-event user, an item with no
// neighbour, an item with no event, and waits from a tie to years.
inline constexpr int32_t kOddItems = 30;
const Histories& odd_histories();

// A fresh model hides faults: its fusion is zero, and its other layers are nearly linear.
std::vector<float> lively_weights(const Settings& settings, int32_t items, int32_t users = 0);

// From the seed, with each user's last two events held out.
inline Outcome train(Device& device, const Log& log, const Settings& settings, bool refit,
                     const Observer& observer = {}) {
  return hyperclr::train(device, log, split_last(log.histories), {settings}, refit, observer);
}
using hyperclr::train;

// The message of the Error that `body` throws.
template <class Error = std::runtime_error, class Body>
std::string failure_of(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no failure)";
}

class DeviceFixture : public testing::Test {
 protected:
  // Opens "cpu" or "cuda". A missing GPU skips the test, or fails it under HYPERCLR_REQUIRE_GPU.
  void open(const std::string& kind);

  std::unique_ptr<Device> device;
};

// Runs on each device that the suite is instantiated with, and ends its tests' names with that.
class OnDevice : public DeviceFixture, public testing::WithParamInterface<const char*> {
 public:
  static std::string name(const testing::TestParamInfo<const char*>& test) { return test.param; }

 protected:
  void SetUp() override { open(GetParam()); }
};

// The bytes of its model.safetensors.
std::string encode_model(const Model& model);

}  // namespace hyperclr::model_tests
