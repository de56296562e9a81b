// The GPU's cases on the emulated GPU, which is always there.
#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  setenv("HYPERCLR_REQUIRE_GPU", "1", 1);
  GTEST_FLAG_SET(filter, "*cuda*");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
