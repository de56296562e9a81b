#include "engine/processes/launch.h"
#include "tests/ranks/rank_fixture.h"

hyperclr::Processes& hyperclr::model_tests::world() {
  static Processes processes = start_processes();
  return processes;
}

int main(int argc, char** argv) {
  constexpr int kNothingRan = 77;
  testing::InitGoogleTest(&argc, argv);
  hyperclr::Processes& processes = hyperclr::model_tests::world();
  if (processes.any(RUN_ALL_TESTS() != 0)) return 1;
  const int passed = testing::UnitTest::GetInstance()->successful_test_count();
  return processes.size() > 1 && passed > 0 ? 0 : kNothingRan;
}
