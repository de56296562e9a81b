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

}  // namespace
}  // namespace hyperclr::model_tests
