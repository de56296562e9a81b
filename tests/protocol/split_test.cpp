// Which events become targets under a time split and a given one.
#include "include/hyperclr/errors.h"
#include "model/data/log_shape.h"
#include "model/data/read/dates.h"
#include "model/data/windows.h"
#include "tests/protocol/dataset_fixture.h"

namespace hyperclr::model_tests {
namespace {

using TimeSplit = DatasetFixture;

constexpr const char* kShop = "new a22 b23; ann a1 b2 c3 a8 c20 z21; late c8 b9; bob b1 c2 b4 a25";

TEST_F(TimeSplit, HoldsOutEverythingFromTheCutoffOn) {
  // Nine events precede the cut-off. Their newest tenth is the one at time 9.
  const Dataset data = read(csv(kShop), parse_split("time:20"));
  EXPECT_EQ(spell(data), "ann a b c a c! z!*; late c b?; bob b c b a!; new a. b!");
  EXPECT_EQ(data.split.record.cutoffs.value_or(Cutoffs{}).valid, 9 * kSecond);
  EXPECT_THAT(notes, AllOf(HasSubstr("first: 1"), HasSubstr("has their item: 1")));
}

TEST_F(TimeSplit, TakesTheNewestTenthAndKeepsTiesTogether) {
  std::string log = "ann";
  for (int time = 1; time <= 100; ++time) log += fmt::format(" a{}", time);
  const Split even = read(csv(log), parse_split("time")).split;
  EXPECT_EQ(even.training.items.size(), 81);
  EXPECT_EQ(even.valid.size(), 9);
  EXPECT_EQ(even.test.size(), 10);

  std::string crowded = "ann a1 b2";
  for (int event = 0; event < 40; ++event) crowded += " a3";
  const Split tied = read(csv(crowded + " c4"), parse_split("time:4")).split;
  EXPECT_EQ(tied.training.items.size(), 2);
  EXPECT_EQ(tied.valid.size(), 1);
}

TEST_F(TimeSplit, SaysWhyItCannot) {
  EXPECT_THAT(outcome(csv("ann a b c"), parse_split("time")), HasSubstr("has no times"));
  EXPECT_THAT(outcome(csv("ann a1 b1 c1"), parse_split("time")), HasSubstr("different times"));
  for (const char* date : {"time:1", "time:2024-03-12"}) {
    EXPECT_THAT(outcome(csv(kShop), parse_split(date)), HasSubstr("choose a date between"));
  }
  EXPECT_THAT(outcome(csv("ann a1 b2 c3; bob a4"), parse_split("time")),
              HasSubstr("the test period"));
  EXPECT_EQ(parse_split(" Time : 2024-03-12 10:30").date, "2024-03-12 10:30");
  for (const char* wrong : {"", "random", "time:", "last:2024"}) {
    EXPECT_THROW(parse_split(wrong), UsageError) << wrong;
  }
}

TEST_F(TimeSplit, UsersWhoNeverTrainChangeNoSettingAndNoWindow) {
  std::string log = "ann";
  for (int time = 1; time <= 200; ++time) log += fmt::format(" {}{}", "abc"[time % 3], time);
  const Dataset alone = read(csv(log), parse_split("time:150"));
  for (char name = 'a'; name <= 'z'; ++name) log = fmt::format("{} a160 b170;{}", name, log);
  const Dataset crowd = read(csv(log), parse_split("time:150"));

  const auto settings = [](const Dataset& data) {
    const Settings chosen = choose_settings({}, shape_of(data.log.histories, data.split));
    return std::tuple(chosen.max_len.value, chosen.batch_tokens.value, chosen.ema.value);
  };
  EXPECT_EQ(settings(crowd), settings(alone));
  const std::vector<Window> windows = training_windows(crowd.split.training, 200);
  ASSERT_EQ(windows.size(), 1);
  EXPECT_EQ(windows[0].user, 0);
}

TEST_F(TimeSplit, IsRebuiltFromItsRecord) {
  Dataset data = read(csv(kShop), parse_split("time:20"));
  data.split.record.absent_events = {-7, 9};
  const Dataset rebuilt{
      data.log, make_split(data.log.histories, decode_split(encode_split(data.split.record)))};
  EXPECT_EQ(spell(rebuilt), spell(data));
  EXPECT_EQ(rebuilt.split.record.cutoffs.value_or(Cutoffs{}).test, 20 * kSecond);
  EXPECT_EQ(rebuilt.split.record.absent_events, data.split.record.absent_events);
}

class GivenSplit : public DatasetFixture {
 protected:
  std::string given(const std::string& train, const std::string& valid, const std::string& test) {
    return outcome(csv(train),
                   {.kind = SplitKind::given, .valid = {csv(valid)}, .test = {csv(test)}});
  }

  std::string given_rows(const std::string& train, const std::string& valid,
                         const std::string& test) {
    const std::string header = "user_id:token\titem_id_list:token_seq\titem_id:token\n";
    return outcome(write(header + train, "shop.train.inter"),
                   {.kind = SplitKind::given,
                    .valid = {write(header + valid, "shop.valid.inter")},
                    .test = {write(header + test, "shop.test.inter")}});
  }
};

TEST_F(GivenSplit, MakesEveryHeldOutEventATarget) {
  EXPECT_EQ(given("ann a b; bob b c", "bob d a; ann a", "cat a b; ann z"),
            "ann a b a? z!; bob b c d? a?; cat a. b!");
  EXPECT_EQ(given("ann a1 b2; bob b5 c6", "ann c3; bob a6", "ann z4"), "ann a b c? z!; bob b c a?");
}

TEST_F(GivenSplit, MissesNewItemsIfItStandsForOneMoment) {
  EXPECT_EQ(given("ann a1 b2; bob b1 c2", "ann c3", "bob z4"), "ann a b c?; bob b c z!*");
}

TEST_F(GivenSplit, ScoresNothingThatAnEarlierPartHolds) {
  EXPECT_EQ(given("ann a1 b2; bob b1 c4", "ann b2 c3", "bob c4 a5; ann c3"),
            "ann a b c?; bob b c a!");
  EXPECT_THAT(notes, HasSubstr("Left out 2 of the events in --test"));
  EXPECT_EQ(given("ann a b; bob b c", "ann a b a; bob b c d", "ann a b a c; bob b c d a"),
            "ann a b a? c!; bob b c d? a!");
  EXPECT_THAT(given("ann a1 b2 c3 d4", "ann c3", "ann d4"), HasSubstr("part has no target"));
  EXPECT_THAT(given("ann a b c d", "ann c", "ann d"), HasSubstr("test part has no target"));
  EXPECT_THAT(given("ann a b c", "ann d", "ann d"), HasSubstr("test part has no target"));
  EXPECT_THAT(given("ann a b c", "ann d", "ann a b c"), HasSubstr("test part has no target"));
}

TEST_F(GivenSplit, KeepsASecondPurchaseWhereTrainingHasSuchToo) {
  EXPECT_EQ(given("ann a1 a1 b2; bob b1 c2", "ann b2; bob a3", "ann c2; bob d3"),
            "ann a a b b? c!; bob b c a? d!");
}

TEST_F(GivenSplit, RefusesPartsThatDoNotFit) {
  EXPECT_THAT(given("ann a1 b5", "ann c3", "ann d7"), HasSubstr("would see the future"));
  EXPECT_THAT(given("ann a1 b2", "ann c", "ann d7"), HasSubstr("times"));
  EXPECT_THAT(given("ann a b", "bob c", "cat d"), HasSubstr("user ids"));
}

TEST_F(GivenSplit, ChainsRowsOfListsAndKeepsTheOthersApart) {
  EXPECT_EQ(given_rows("ann\ta b\tc\nann\ta\tb\nbob\tb\tc\n",  //
                       "ann\tb c\td\ncat\ta b\tc\n",
                       "ann\tc d\te\nbob\td e\ta\nbob\tb\tc\ncat\ta b c\td\n"),
            "ann a b c d? e!; bob b c; cat a. b. c? d!; bob#2 d. e. a!");
}

}  // namespace
}  // namespace hyperclr::model_tests
