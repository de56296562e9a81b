// HyperCLR 0.1.0 wrote format1/run, and 0.3.0 format2/run and format2/unfinished, which is the same
// run stopped on the way. Each gave the recommendations.csv beside its run. None of them may ever
// be written again: they stand for the folders that users have.
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

template <int Version>
class Released : public RunFixture {
 protected:
  void SetUp() override {
    RunFixture::SetUp();
    fs::copy(HYPERCLR_RELEASED "/format" + std::to_string(Version), folder,
             fs::copy_options::recursive);
  }

  void expect_released_lists() {
    ASSERT_EQ(recommend("run --all -k 3"), 0) << err;
    const auto expected = split(contents(folder / "recommendations.csv"));
    const auto actual = split(out);
    ASSERT_EQ(actual.size(), expected.size());
    ASSERT_GT(actual.size(), 60);
    for (size_t row = 1; row < actual.size(); ++row) {
      const size_t score = expected[row].rfind(',') + 1;
      EXPECT_EQ(actual[row].substr(0, score), expected[row].substr(0, score));
      // Instruction sets agree only within rounding.
      EXPECT_NEAR(std::stod(actual[row].substr(score)), std::stod(expected[row].substr(score)),
                  1e-5);
    }
  }
};

using Format1 = Released<1>;
using Format2 = Released<2>;

TEST_F(Format1, GivesTheRecommendationsThatItAlwaysGave) { expect_released_lists(); }

TEST_F(Format1, IsTheDefaultModelWithoutABlend) {
  const auto run = load_run(folder / "run");
  EXPECT_EQ(run.model.settings.model, "hyperclr");
  EXPECT_FALSE(run.model.settings.blend);
}

TEST_F(Format1, StartsANewerRun) {
  std::string newer = "user_id,item_id,timestamp\n";
  for (int event = 0; event < 120; ++event) {
    newer += std::to_string(event % 30 + 1) + ',' + std::to_string(event % 23 + 1) + ',' +
             std::to_string(1'900'000'000 + event) + '\n';
  }
  write(newer, "newer.csv");
  ASSERT_EQ(train("newer.csv --init-from run --out next"), 0) << err;
  const auto next = load_run(folder / "next");
  EXPECT_EQ(next.model.settings.dim, 16);
  EXPECT_EQ(next.log.histories.items.size(), 170 + 120);
  EXPECT_EQ(recommend("next --user 30"), 0) << err;
}

TEST_F(Format1, CountsAsFinishedAndCanBeReplaced) {
  const RunFiles before = files();
  ASSERT_EQ(train("log.csv --out run --resume"), 0) << err;
  EXPECT_TRUE(files() == before);
  ASSERT_EQ(train("log.csv --config run/config.json --out run --overwrite"), 0) << err;
  EXPECT_EQ(recommend("run --all"), 0) << err;
}

TEST_F(Format2, GivesTheRecommendationsThatItAlwaysGave) { expect_released_lists(); }

TEST_F(Format2, KeepsItsBlendAndItsSplit) {
  const auto run = load_run(folder / "run");
  EXPECT_EQ(run.model.prior->offsets.back(), std::ssize(run.model.prior->columns));
  EXPECT_EQ(run.model.blend.together.size(), run.model.prior->columns.size());
  EXPECT_EQ(std::ranges::count(run.split.roles, Role::test), 60);
}

TEST_F(Format2, CountsAsFinished) {
  const RunFiles before = files();
  ASSERT_EQ(train("log.csv --out run --resume"), 0) << err;
  EXPECT_TRUE(files() == before);
}

TEST_F(Format2, ResumesToTheModelThatItWouldHaveGiven) {
  ASSERT_EQ(train("log.csv --out unfinished --resume"), 0) << err;
  EXPECT_THAT(err, testing::ContainsRegex("Resuming in epoch [23], after [1-6] "));
  const Model resumed = load_run(folder / "unfinished").model;
  const Model whole = load_run(folder / "run").model;
  EXPECT_THAT(resumed.tables.at("candidates").values,
              testing::Pointwise(testing::FloatNear(1e-3), whole.tables.at("candidates").values));
  EXPECT_THAT(resumed.blend.newest,
              testing::Pointwise(testing::FloatNear(1e-2), whole.blend.newest));
  EXPECT_EQ(resumed.settings.prior_weight.value, whole.settings.prior_weight.value);
}

}  // namespace
}  // namespace hyperclr::model_tests
