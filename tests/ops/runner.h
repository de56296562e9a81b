// Turns the table into tests named DEVICE.CASE, such as avx2.attention/dropout.
#pragma once

namespace hyperclr::op_tests {

// One suite for each instruction set that this processor can run.
void register_cpu_tests();

// The suite "cuda". If no GPU opens, its tests fail where one is required, and otherwise skip.
void register_cuda_tests(bool required);

// The exit status: 0, 1, or 77 if every chosen test skipped or none was chosen.
int run_tests(int argc, char** argv);

}  // namespace hyperclr::op_tests
