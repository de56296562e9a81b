// The estimate of a run's memory, against what the run then takes.
#include <nlohmann/json.hpp>

#include "tests/run/run_fixture.h"
#include "tests/support/capped.h"

namespace hyperclr::model_tests {
namespace {

class Memory : public RunFixture {
 protected:
  void SetUp() override {
    RunFixture::SetUp();
    if (!kCanCapMemory) GTEST_SKIP() << "a sanitizer takes memory of its own";
    ASSERT_EQ(synth("--users 300 --items 30000 --events 30000"), 0) << err;
  }

  void expect_foreseen(const std::string& options) {
    ASSERT_EQ(train("demo.csv --out run --epochs 1 --threads 1 --set max_len=50 " + options), 0)
        << err;
    const double estimate = 1e9 * std::stod(err.substr(err.find("Memory: about ") + 14));
    const auto metrics = nlohmann::json::parse(contents(folder / "run/metrics.json"));
    const double peak = metrics.at("peak_memory_bytes");
    EXPECT_LT(0.9 * estimate, peak) << "a run that fits would be refused";
    EXPECT_GT(estimate, 0.6 * peak);
  }
};

TEST_F(Memory, OfSampledStepsIsForeseen) {
  expect_foreseen("--set negatives=64 --set sampled.refreshes=1 --set layers=1");
}

TEST_F(Memory, OfABaselineIsForeseen) { expect_foreseen("--model hgn --no-refit"); }

TEST_F(Memory, ThatIsNotThereEndsTheRunAtOnce) {
  write("ulimit -v 900000; exec " HYPERCLR_PROGRAMS
        "/hyperclr_train demo.csv --device cpu --threads 1 \"$@\"",
        "capped");
  expect_failure(run_in_folder("sh", "capped --out run --set dim=512 --set batch_tokens=4096"), 1,
                 "ulimit allows 0.92 GB; lower ");
  EXPECT_THAT(err, HasSubstr("dim"));
  EXPECT_FALSE(exists(folder / "run"));
  EXPECT_EQ(run_in_folder("sh", "capped --steps 1 --set dim=16"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("events a second"), HasSubstr("peak memory")));
}

}  // namespace
}  // namespace hyperclr::model_tests
