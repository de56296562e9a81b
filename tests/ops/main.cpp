// The op tests on this processor's instruction sets, and on a real GPU if there is one.
#include <cstdlib>

#include "tests/ops/runner.h"

int main(int argc, char** argv) {
  hyperclr::op_tests::register_cpu_tests();
  hyperclr::op_tests::register_cuda_tests(std::getenv("HYPERCLR_REQUIRE_GPU") != nullptr);
  return hyperclr::op_tests::run_tests(argc, argv);
}
