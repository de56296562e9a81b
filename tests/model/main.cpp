#include <gtest/gtest.h>

int main(int argc, char** argv) {
  constexpr int kNothingRan = 77;
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;
  const auto& tests = *testing::UnitTest::GetInstance();
  return tests.successful_test_count() > 0 || GTEST_FLAG_GET(list_tests) ? 0 : kNothingRan;
}
