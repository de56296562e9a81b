// HyperCLR 0.1.0 wrote format1/, 0.3.0 format2/ and 0.4.0 format3/. Each `unfinished` is the `run`
// beside it stopped on the way, and recommendations.csv is what that release gave. None of them may
// ever be written again: they stand for the folders that users have.
#include <nlohmann/json.hpp>

#include "model/run/layout.h"
#include "model/run/migrations.h"
#include "model/run/setting_options.h"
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

  // A setting without a row in the migrations would follow its default, whatever that becomes.
  void expect_every_setting_is_migrated() {
    const auto config = migrate_record(layout::read_config(folder / "run"), Version);
    const auto loaded = settings_json(load_run(folder / "run").model.settings);
    for (const auto& [key, value] : loaded.items()) {
      EXPECT_EQ(config["settings"].value(key, nlohmann::ordered_json{}), value) << key;
    }
    Settings from_config;
    SettingOptions{.config = folder / "run/config.json"}.apply_to(from_config);
    EXPECT_EQ(settings_json(from_config), loaded);
  }

  void expect_released_model(const std::string& run) {
    const Model model = load_run(folder / run).model;
    const Model released = load_run(folder / "run").model;
    EXPECT_THAT(
        model.tables.at("candidates").values,
        testing::Pointwise(testing::FloatNear(1e-3), released.tables.at("candidates").values));
    // No checkpoint holds the blend, so the ranker takes its place.
    EXPECT_TRUE(model.counts && model.blend.newest.empty());
  }
};

using Format1 = Released<1>;
using Format2 = Released<2>;
using Format3 = Released<3>;

TEST_F(Format1, GainsEveryLaterSetting) { expect_every_setting_is_migrated(); }
TEST_F(Format2, GainsEveryLaterSetting) { expect_every_setting_is_migrated(); }
TEST_F(Format3, GainsEveryLaterSetting) { expect_every_setting_is_migrated(); }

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
  expect_released_model("unfinished");
}

TEST_F(Format3, GivesTheRecommendationsThatItAlwaysGave) { expect_released_lists(); }

TEST_F(Format3, CountsAsFinished) {
  const RunFiles before = files();
  ASSERT_EQ(train("log.csv --out run --resume"), 0) << err;
  EXPECT_TRUE(files() == before);
}

TEST_F(Format3, ResumesItsSampledStepsToTheModelThatItWouldHaveGiven) {
  ASSERT_EQ(train("log.csv --out unfinished --resume"), 0) << err;
  EXPECT_THAT(err, HasSubstr("Resuming in epoch 2, after 3 "));
  expect_released_model("unfinished");
}

TEST_F(Format3, HasAConfigThatTrainsTheSameModel) {
  ASSERT_EQ(train("log.csv --drop-user 7 --split last --config run/config.json --out again"), 0)
      << err;
  expect_released_model("again");
}

}  // namespace
}  // namespace hyperclr::model_tests
