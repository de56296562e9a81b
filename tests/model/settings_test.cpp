// Reading settings, and choosing the automatic ones.
#include <nlohmann/json.hpp>

#include <numeric>
#include <sstream>

#include "include/hyperclr/errors.h"
#include "model/data/log_shape.h"
#include "model/run/setting_options.h"
#include "model/settings/presets.h"
#include "tests/model/fixtures.h"
#include "tests/support/folder_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string refusal(const std::string& assignments) {
  return failure_of<UsageError>([&] { check(settings_with(assignments)); });
}

TEST(Settings, AreReadAsTheyAreTyped) {
  const Settings settings =
      settings_with("DIM=128 lr=1e-2 dropout=.25 gate=off max_len=7 max_len=auto filter_seen=1");
  EXPECT_EQ(settings.dim, 128);
  EXPECT_EQ(settings.lr, 0.01);
  EXPECT_EQ(settings.dropout, 0.25);
  EXPECT_FALSE(settings.gate);
  EXPECT_FALSE(settings.max_len.chosen);
  EXPECT_TRUE(settings.filter_seen.chosen && settings.filter_seen);
}

TEST(Settings, ARefusalSaysWhatIsAccepted) {
  for (const char* dim : {"8", "520", "64.5", "wide", "", "auto", "nan", "1e99"}) {
    EXPECT_THAT(refusal(std::string("dim=") + dim),
                HasSubstr("dim must be a whole number from 16 to 512, not"));
  }
  EXPECT_THAT(refusal("dropout=1"), HasSubstr("a number from 0 to 0.99"));
  EXPECT_THAT(refusal("lr=inf"), HasSubstr("lr must be auto, or a number"));
  EXPECT_THAT(refusal("max_len=0"), HasSubstr("auto, or a whole number from 1 to 1024"));
  EXPECT_THAT(refusal("gate=maybe"), HasSubstr("true or false"));
  EXPECT_THAT(refusal("graph.weights=some"), HasSubstr("ifdg or mean_distance or none"));
  EXPECT_THAT(refusal("width=64"), AllOf(HasSubstr("no setting"), HasSubstr("width")));
  EXPECT_THAT(refusal("dim"), HasSubstr("KEY=VALUE"));
}

TEST(Settings, MustFitEachOther) {
  EXPECT_THAT(refusal("dim=20"), HasSubstr("a multiple of 8 and of heads (2), not 20"));
  EXPECT_THAT(refusal("heads=3"), HasSubstr("a multiple of 8 and of heads (3), not 128"));
  EXPECT_THAT(refusal("max_len=50 batch_tokens=49"), HasSubstr("at least max_len (50)"));
  for (const char* fitting : {"dim=16 heads=16", "dim=24 heads=3", "dim=512", "batch_tokens=1"}) {
    EXPECT_NO_THROW(check(settings_with(fitting))) << fitting;
  }
}

TEST(Settings, AGraphMayKeepAllItsEdges) {
  const Settings settings = settings_with("graph.max_neighbours=ALL");
  EXPECT_EQ(settings.graph_max_neighbours, INT32_MAX);
  EXPECT_EQ(settings_json(settings)["graph.max_neighbours"], "all");
  EXPECT_THAT(refusal("graph.max_neighbours=some"), HasSubstr("all, or a whole number"));
}

TEST(Models, HavePresetsThatPassTheChecksAndReadOnlySettingsThatExist) {
  for (const ModelKind& model : models()) {
    SCOPED_TRACE(model.name);
    EXPECT_NO_THROW(check(model.preset));
    const auto written = settings_json(model.preset);
    Settings read;
    apply_json(read, written);
    EXPECT_EQ(settings_json(read), written);
    for (const std::string_view list : model.reads) {
      std::istringstream keys{std::string(list)};
      for (std::string key; keys >> key;) EXPECT_TRUE(written.contains(key)) << key;
    }
  }
}

TEST(Models, RefuseAChangeThatWouldDoNothing) {
  const auto paper_refusal = [](const std::string& assignments) {
    return failure_of<UsageError>([&] { check(settings_with(assignments, "hyperclr-paper")); });
  };
  EXPECT_THAT(paper_refusal("prior.weight=0.2"), HasSubstr("has no prior"));
  EXPECT_THAT(paper_refusal("prior.weight=auto"), HasSubstr("has no prior"));
  EXPECT_THAT(paper_refusal("loss.targets=2"), HasSubstr("loss=binary needs loss.targets=1"));
  EXPECT_THAT(paper_refusal("model=hyperclr"), HasSubstr("--model"));
  EXPECT_THAT(failure_of<UsageError>([] { settings_with("gat.layers=3", "sasrec"); }),
              HasSubstr("the model sasrec does not read gat.layers"));
  EXPECT_FALSE(settings_json(model_named("SASRec").preset).contains("gat.layers"));
}

class SettingsFile : public FolderFixture {
 protected:
  Settings read(const std::string& text) const {
    Settings settings;
    SettingOptions{.config = write(text, "mine.json")}.apply_to(settings);
    return settings;
  }
  std::string refusal_of(const std::string& text) const {
    return failure_of<UsageError>([&] { read(text); });
  }
};

TEST_F(SettingsFile, MayNestAndHoldComments) {
  const Settings settings = read(R"({"gat": {"depth": 1}, /* wider */ "gat.fanout": "12"})");
  EXPECT_EQ(settings.gat_depth, 1);
  EXPECT_EQ(settings.gat_fanout, 12);
}

TEST_F(SettingsFile, GivesBackWhatARunWrote) {
  const auto written =
      settings_json(settings_with("ema=0.1234 graph.weights=none filter_seen=off"));
  EXPECT_NE(written, settings_json({}));
  EXPECT_EQ(settings_json(read(R"({"format": "x", "settings": )" + written.dump() + "}")), written);
}

TEST_F(SettingsFile, IsNamedWithItsFault) {
  const auto names_file_and = [](const char* fault) {
    return AllOf(HasSubstr("mine.json: "), HasSubstr(fault));
  };
  EXPECT_THAT(refusal_of("{\n\"dim\": 32,\n\"lr\" 1\n}"), names_file_and("line 3"));
  EXPECT_THAT(refusal_of(R"({"dim": [64]})"), names_file_and("dim must be"));
  EXPECT_THAT(refusal_of(R"({"gat": {"width": 1}})"), names_file_and("gat.width"));
  EXPECT_THAT(refusal_of("[]"), names_file_and("must be an object"));
  EXPECT_THAT(refusal_of(std::string(100'000, '[')), names_file_and("nested too deeply"));
  EXPECT_THAT(refusal_of("{\"dim\": 32,\n}"), names_file_and("remove the comma"));
  EXPECT_THAT(refusal_of(R"({"dim": 32, "dim": 64})"), names_file_and("'dim' twice"));
  EXPECT_THAT(refusal_of({"\xff\xfe{\0}\0", 6}), names_file_and("UTF-16"));
  EXPECT_THAT(refusal_of("\n"), names_file_and("it is empty"));
}

TEST_F(SettingsFile, IgnoresLetterCaseAndAByteOrderMark) {
  const Settings settings = read("\ufeff{\"DIM\": \"32\",\r\n\"Model\": \"SASRec\"}");
  EXPECT_EQ(settings.model, "sasrec");
  EXPECT_EQ(settings.dim, 32);
}

// Histories of distinct items, with this many training inputs each.
Lists users_with(int users, int inputs) {
  Integers history(inputs + 3);
  std::iota(history.begin(), history.end(), 0);
  Lists lists(users, history);
  return lists;
}

Settings chosen_for(const Lists& lists, const std::string& assignments = {}) {
  const Histories log = histories_of(lists);
  return choose_settings(settings_with(assignments), shape_of(log, split_last(log)));
}

TEST(AutoSettings, WindowsGrowWithTheHistories) {
  EXPECT_EQ(chosen_for(users_with(10, 4)).max_len, 50);
  EXPECT_EQ(chosen_for(users_with(10, 50)).max_len, 50);
  EXPECT_EQ(chosen_for(users_with(10, 51)).max_len, 100);
  EXPECT_EQ(chosen_for(users_with(10, 900)).max_len, 200);
  Lists one_long = users_with(99, 4);
  one_long.push_back(users_with(1, 900)[0]);
  EXPECT_EQ(chosen_for(one_long).max_len, 50);
}

TEST(AutoSettings, BatchesAndTheAverageFollowTheSizeOfTheLog) {
  const Settings medium = chosen_for(users_with(15'360, 10));
  EXPECT_EQ(medium.batch_tokens, 768);
  EXPECT_EQ(medium.ema, 0.995);
  EXPECT_EQ(chosen_for(users_with(6400, 500)).batch_tokens, 3200);
  const Settings tiny = chosen_for(users_with(2, 3));
  EXPECT_EQ(tiny.batch_tokens, tiny.max_len);
  EXPECT_EQ(tiny.ema, 0);
}

TEST(AutoSettings, ABatchThatFillsAGpuHasAFasterRateAndMorePatience) {
  const auto chosen = [](int32_t filling, const char* assignments = "", int64_t tokens = 200'000) {
    const Settings settings =
        choose_settings(settings_with(assignments),
                        {.events = tokens, .tokens = tokens, .items = 20'000}, {}, filling);
    return std::tuple(settings.batch_tokens.value, settings.lr.value, settings.patience.value);
  };
  EXPECT_EQ(chosen(0), std::tuple(768, 0.003, 2));
  EXPECT_EQ(chosen(16 * 40), std::tuple(768, 0.003, 2));
  EXPECT_EQ(chosen(16 * 132), std::tuple(2112, 0.0035, 4));
  EXPECT_EQ(chosen(16 * 170), std::tuple(2112, 0.0035, 4));
  EXPECT_EQ(chosen(16 * 132, "batch_tokens=1000"), std::tuple(1000, 0.003, 2));
  EXPECT_EQ(chosen(16 * 132, "lr=0.01"), std::tuple(2112, 0.01, 4));
  EXPECT_EQ(chosen(16 * 132, "", 3'200'000), std::tuple(3200, 0.003, 2));
}

TEST(AutoSettings, DropoutFallsAndLogitsSharpenAsItemsGetMoreEvents) {
  // Each user has the same items, so an item has as many events as there are users.
  EXPECT_EQ(chosen_for(users_with(10, 4)).dropout, 0.35);
  EXPECT_EQ(chosen_for(users_with(64, 4)).dropout, 0.28);
  EXPECT_EQ(chosen_for(users_with(5000, 4)).dropout, 0.2);
  EXPECT_EQ(chosen_for(users_with(10, 4)).loss_scale, 10);
  EXPECT_EQ(chosen_for(users_with(64, 4)).loss_scale, 12);
  EXPECT_EQ(chosen_for(users_with(5000, 4)).loss_scale, 14);
}

TEST(AutoSettings, SmallAndDenseLogsTrainOnForLessGain) {
  const auto rule = [](int64_t tokens, int32_t items, const char* model = "hyperclr") {
    const Settings chosen = choose_settings(settings_with("", model),
                                            {.events = tokens, .tokens = tokens, .items = items});
    return std::pair(chosen.patience.value, chosen.min_gain.value);
  };
  EXPECT_EQ(rule(200'000, 20'000), std::pair(2, 0.01));
  EXPECT_EQ(rule(200'000, 1000), std::pair(2, 0.005));
  EXPECT_EQ(rule(50'000, 5000), std::pair(5, 0.004));
  EXPECT_EQ(rule(200'000, 20'000, "sasrec"), std::pair(6, 0.));
}

TEST(AutoSettings, TheFilterIsOnUnlessValidationTargetsRepeat) {
  const auto filter_with = [](int repeating_users, int from_end) {
    Lists lists = users_with(100, 4);
    for (int user = 0; user < repeating_users; ++user) lists[user].end()[-from_end] = 0;
    return chosen_for(lists).filter_seen.value;
  };
  EXPECT_TRUE(filter_with(1, 2));
  EXPECT_FALSE(filter_with(2, 2));
  EXPECT_TRUE(filter_with(100, 1)) << "test events must decide nothing";
}

TEST(AutoSettings, GiveWayToTheUsersChoices) {
  const Settings settings = chosen_for(users_with(10, 90), "batch_tokens=30 filter_seen=off ema=0");
  EXPECT_EQ(settings.batch_tokens, 30);
  EXPECT_EQ(settings.max_len, 30);
  EXPECT_EQ(settings.ema, 0);
  EXPECT_FALSE(settings.filter_seen);
  EXPECT_EQ(chosen_for(users_with(10, 4), "max_len=700").batch_tokens, 700);
}

}  // namespace
}  // namespace hyperclr::model_tests
