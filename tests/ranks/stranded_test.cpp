#include <thread>

#include "tests/ranks/rank_fixture.h"

namespace hyperclr::model_tests {
namespace {

// This aborts the job, so it runs apart. If it does not, the test runs out of time.
TEST(Stranded, ARankThatIsNotHeardEndsTheJob) {
  std::cerr << failure_of<Stranded>([] {
    world().together([] {
      if (world().leads()) std::this_thread::sleep_for(std::chrono::hours(1));
      throw std::runtime_error("no good");
    });
  }) << '\n';
  std::exit(0);
}

// Only the emulated GPU can be told that its network has failed.
TEST(BrokenNetwork, EndsTheWaitForACollective) {
  const auto device = open_device(DeviceKind::cuda, 1, [](std::string_view) {}, world());
  const Buffer<float> values(*device, 4);
  device->sum_over_processes({1}, {values.data(), 4});
  setenv("HYPERCLR_EMULATOR_NETWORK_FAILS", "1", 1);
  EXPECT_THAT(failure_of([&] { values.read(); }), testing::HasSubstr("NCCL failed: remote"));
}

}  // namespace
}  // namespace hyperclr::model_tests
