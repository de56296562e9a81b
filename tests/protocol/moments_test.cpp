// Types, baskets and quantities, and the targets that follow from them.
#include "model/data/read/numbers.h"
#include "model/data/user_subset.h"
#include "tests/protocol/dataset_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::ElementsAre;

class Moments : public DatasetFixture {
 protected:
  Log log_of(const std::string& text) { return read_log(write(text, "log.csv"), reading, {}); }

  static std::vector<int64_t> steps_of(const Log& log) {
    std::vector<int64_t> starts;
    Protocol{.by_moments = true}.find_steps(log.histories, 0, log.histories.size(), starts);
    return starts;
  }

  // Ann's visits are on days 1, 2, 3 and 4, as are nine others'.
  std::filesystem::path shop() {
    std::string text = "user_id,item_id,timestamp,Event Type,qty\n";
    for (int user = 0; user < 10; ++user) {
      for (const char* event : {"a,1,View,1", "b,1,view,1", "b,2,purchase,2", "c,3,view,1",
                                "b,3,Refund,1", "a,3,purchase,1", "a,3,purchase,1",
                                "c,4,purchase,-1", "d,4,purchase,1", "a,4,view,1"}) {
        text += fmt::format("{},{}\n", user == 0 ? "ann" : fmt::format("u{}", user), event);
      }
    }
    reading.ties = Ties::file;
    return write(text, "shop.csv");
  }

  std::string ann(const SplitOptions& splitting) {
    return split(outcome(shop(), splitting), ';')[0];
  }
};

TEST_F(Moments, ShareATimeOrABasketAndNeverOnlyASession) {
  const std::string rows = "u,a,1,x\nu,b,2,\nu,c,3,x\nu,d,3,y\nu,e,4,\nu,f,5,\nu,g,6,z\nu,h,7,z\n";
  EXPECT_THAT(steps_of(log_of("user,item,time,Order ID\n" + rows)), ElementsAre(0, 4, 5, 6, 8));
  EXPECT_THAT(steps_of(log_of("user,item,time,session_id\n" + rows)),
              ElementsAre(0, 1, 2, 4, 5, 6, 7, 8));
  reading.columns.basket = "trip";
  EXPECT_THAT(steps_of(log_of("user,item,time,trip\n" + rows)), ElementsAre(0, 4, 5, 6, 8));
  reading.columns.basket = "none";
  EXPECT_TRUE(log_of("user,item,time,order_id\n" + rows).histories.baskets.empty());
}

TEST_F(Moments, TypesAreNumberedByNameWhateverTheirSpellingOrOrder) {
  const Log log = log_of("user,item,action\nu,a,VIEW\nu,b,Add to cart\nu,c,\nu,d,add-to-cart\n");
  EXPECT_THAT(log.type_names(), ElementsAre("add_to_cart", "view"));
  EXPECT_THAT(log.histories.types, ElementsAre(2, 1, 0, 1));
  reading = log.reading;
  const Log later = log_of("user,item,action\nu,a,buy\nu,b,view\n");
  EXPECT_THAT(later.histories.types, ElementsAre(3, 2));
}

TEST_F(Moments, FreeTextIsNoTypeUnlessItIsNamedAndThenItFails) {
  std::string text = "user,item,event\n";
  for (int row = 0; row < 70; ++row) text += fmt::format("u,a,concert {}\n", row);
  EXPECT_TRUE(log_of(text).histories.types.empty());
  reading.columns.type = "event";
  EXPECT_THAT(outcome(write(text, "log.csv")), HasSubstr("limit of 63 types"));
}

TEST(Quantity, KeepsItsSignInEverySpelling) {
  for (const char* text : {"-2", "\u22122", "(2)", "2-", "-2,0", "'-2", "-2.00"}) {
    EXPECT_EQ(parse_quantity(text), -2) << text;
  }
  EXPECT_EQ(parse_quantity("-1,250"), -1);
  EXPECT_EQ(parse_quantity("0.5"), 0.5);
  EXPECT_EQ(parse_quantity("n/a"), 0);
}

TEST_F(Moments, AReturnIsNoTargetAndAnItemIsOneOnce) {
  EXPECT_EQ(ann({SplitKind::time}), "ann a b b c?* b. a? a. c. d!* a!");
  EXPECT_THAT(notes, HasSubstr("never predicted: 20"));
  EXPECT_EQ(ann({.kind = SplitKind::time, .targets = {"Purchase"}}),
            "ann a b b c. b. a? a. c. d!* a.");
  EXPECT_EQ(ann({.kind = SplitKind::last, .targets = {"purchase"}}), "ann a b b c b a a? c. d! a.");
}

TEST_F(Moments, ATargetMustBeATypeThatCanBeWanted) {
  EXPECT_THAT(outcome(shop(), {.targets = {"buy"}}), HasSubstr("types are purchase, refund, view"));
  EXPECT_THAT(outcome(shop(), {.targets = {"refund"}}), HasSubstr("never predicted"));
  EXPECT_THAT(outcome(csv("ann a b c"), {.targets = {"buy"}}), HasSubstr("the log has none"));
}

TEST_F(Moments, TheNetworkLearnsTheNextMomentsTargets) {
  const Dataset data = read(shop(), {.kind = SplitKind::time, .targets = {"purchase"}});
  const std::vector<int32_t> gaps = target_gaps(data.log.histories, data.split.record.protocol);
  EXPECT_THAT(std::span(gaps).first(10), ElementsAre(-2, -1, 4, -5, -4, -3, 2, -3, 2, -1));
}

TEST_F(Moments, AutoIsTimeForDatesAndLastForCountersAndShortLogs) {
  const auto split_of = [&](int users, int64_t start, const char* fourth_column) {
    std::string text = fmt::format("user,item,time,{}\n", fourth_column);
    for (int event = 0; event < 20 * users; ++event) {
      text += fmt::format("u{},i{},{},{}\n", event % users, event % 7, start + event,
                          event / (2 * users));
    }
    const SplitRecord record = read(write(text, "log.csv")).split.record;
    return std::pair(record.kind, record.protocol.by_moments);
  };
  EXPECT_EQ(split_of(30, 1'700'000'000, "x"), std::pair(SplitKind::time, true));
  EXPECT_EQ(split_of(30, 1, "x"), std::pair(SplitKind::last, false));
  EXPECT_EQ(split_of(30, 1, "basket"), std::pair(SplitKind::last, true));
  EXPECT_EQ(split_of(3, 1'700'000'000, "x"), std::pair(SplitKind::last, true));
  EXPECT_THAT(notes, HasSubstr("too short to cut"));
}

TEST(UserSubset, ThinsOutTheUsersWithTheMostMoments) {
  const Log log{.user_ids = {"bot", "ann", "bob"}};
  std::vector<Query> targets;
  for (int end = 0; end < 100; ++end) {
    for (const int ahead : {0, 1}) targets.push_back({.user = 0, .end = end, .ahead = ahead});
  }
  targets.insert(targets.end(), {{1, 200}, {1, 201}, {2, 300}});
  const UserSubset subset = subset_of_users(log, targets, 9, 8);
  EXPECT_EQ(subset.moments_each, 5);
  EXPECT_EQ(subset.targets.size(), 5 * 2 + 3);
  EXPECT_TRUE(subset_of_users(log, targets, 9, 103).is_whole());
}

}  // namespace
}  // namespace hyperclr::model_tests
