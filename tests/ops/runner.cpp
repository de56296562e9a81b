#include "tests/ops/runner.h"

#include <gtest/gtest.h>

#include "tests/ops/table.h"

namespace hyperclr::op_tests {
namespace {

class OpTest : public testing::Test {
 public:
  explicit OpTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void register_table(const std::string& suite, const std::function<void(const Case&)>& test) {
  for (const Case& row : all_cases()) {
    testing::RegisterTest(suite.c_str(), row.name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [=] { return new OpTest([=] { test(row); }); });
  }
}

Trial::Words run_once(const Case& row, Device& device, Setup setup, bool differentiate) {
  SCOPED_TRACE(device.description() + ", " + setup.name);
  Trial trial(device, setup, differentiate);
  row.run(trial);
  return trial.finish();
}

void test_on_cpu(const Case& row, const std::string& instruction_set) {
  for (const Setup& setup : kSetups) {
    const Trial::Words alone = run_once(row, *open_cpu(1, instruction_set), setup, true);
    if (testing::Test::HasFailure()) return;
    for (const int threads : {2, 3}) {
      EXPECT_TRUE(run_once(row, *open_cpu(threads, instruction_set), setup, false) == alone)
          << threads << " threads give other bits than one, " << setup.name;
    }
  }
}

void test_on_cuda(const Case& row, bool required) {
  std::unique_ptr<Device> device;
  try {
    device = open_cuda();
  } catch (const std::runtime_error& error) {
    if (required) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
  for (const Setup& setup : kSetups) run_once(row, *device, setup, true);
}

}  // namespace

void register_cpu_tests() {
  for (const std::string& name : cpu_instruction_sets()) {
    register_table(name, [name](const Case& row) { test_on_cpu(row, name); });
  }
}

void register_cuda_tests(bool required) {
  register_table("cuda", [required](const Case& row) { test_on_cuda(row, required); });
}

int run_tests(int argc, char** argv) {
  constexpr int kNothingRan = 77;
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;
  const bool any_ran = testing::UnitTest::GetInstance()->successful_test_count() > 0;
  return any_ran ? 0 : kNothingRan;
}

}  // namespace hyperclr::op_tests
