#include "engine/ranks/launch.h"
#include "tests/ranks/rank_fixture.h"

hyperclr::Ranks& hyperclr::model_tests::world() {
  static Ranks ranks = start_ranks();
  return ranks;
}

int main(int argc, char** argv) {
  constexpr int kNothingRan = 77;
  testing::InitGoogleTest(&argc, argv);
  hyperclr::Ranks& ranks = hyperclr::model_tests::world();
  if (ranks.any(RUN_ALL_TESTS() != 0)) return 1;
  const int passed = testing::UnitTest::GetInstance()->successful_test_count();
  return ranks.size() > 1 && passed > 0 ? 0 : kNothingRan;
}
