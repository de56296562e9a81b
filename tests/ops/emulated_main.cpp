// The op tests on the emulated GPU, which is always there.
#include "tests/ops/runner.h"

int main(int argc, char** argv) {
  hyperclr::op_tests::register_cuda_tests(true);
  return hyperclr::op_tests::run_tests(argc, argv);
}
