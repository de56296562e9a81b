// A warm start holds out only what no earlier run saw.
#include <random>
#include <set>

#include "tests/protocol/dataset_fixture.h"

namespace hyperclr::model_tests {
namespace {

class WarmStart : public DatasetFixture {
 protected:
  // Makes the log's split, and lets it be the earlier run from now on.
  std::string night(const std::string& log, const std::string& rule = "last", bool refit = true) {
    const EarlierRun earlier{last.log, last.split.record, refitted_};
    last = read(csv(log), parse_split(rule), last.log.user_ids.empty() ? nullptr : &earlier);
    refitted_ = refit;
    return spell(last);
  }

  std::string attempt(const std::string& log, const SplitOptions& splitting = {}) {
    const EarlierRun earlier{last.log, last.split.record, refitted_};
    return outcome(csv(log), splitting, &earlier);
  }

  Dataset last;

 private:
  bool refitted_ = false;
};

TEST_F(WarmStart, GivesOneSplitForEveryShapeOfNewerLog) {
  night("ann a1 b2 c2 d2; bob b1 c2 d3");
  for (const char* newer : {"ann a1 b2 c2 d2 e5 f6; bob b1 c2 d3; cat a5 b6 c7",  // cumulative
                            "ann b2 c2 d2 e5 f6; bob c2 d3; cat a5 b6 c7",        // a window
                            "cat a5 b6 c7; ann e5 f6",                            // only new
                            "ann a1 d2 b2 c2 e5 f6; cat a5 b6 c7"}) {             // other ties
    EXPECT_EQ(attempt(newer), "ann a b c d e? f!; bob b c d; cat a b? c!") << newer;
  }
}

TEST_F(WarmStart, DoesSoWithoutTimesToo) {
  night("ann a b a d; bob b c d");
  for (const char* newer : {"ann a b a d e f; bob b c d; cat a b c",
                            "ann a d e f; bob d c; cat a b c", "cat a b c; ann e f"}) {
    EXPECT_EQ(attempt(newer), "ann a b a d e? f!; bob b c d; cat a b? c!") << newer;
  }
  EXPECT_EQ(attempt("ann a b d a a b"), "ann a b d a a? b!; bob b c d");
}

TEST_F(WarmStart, SharesOutUsersWithOneNewEvent) {
  night("ann a1 b2 c3 d4; bob a1 b2; cat a1 b2; dan a1");
  EXPECT_EQ(attempt("ann e5; bob e5; cat e5; dan e5"),
            "ann a b c d e?; bob a b e!; cat a b e; dan a e");
}

TEST_F(WarmStart, TrainsOnLateEventsButScoresNewTies) {
  night("ann a1 b3 c5 d7");
  EXPECT_EQ(attempt("ann z2 y7 d7 d7"), "ann a z b c d y? d!");
}

TEST_F(WarmStart, MayScoreTheTestEventsOfARunWithoutARefit) {
  night("ann a1 b2 c3 d4; bob a1 b2 c3 d4", "last", false);
  EXPECT_EQ(attempt("ann e5"), "ann a b c d? e!; bob a b c d?");
}

TEST_F(WarmStart, RemembersWhatANightBetweenDropped) {
  night("ann a1 b2 c3 d4; bob a1 b2 c3 d4");
  reading.filters.drop_users = {"bob"};
  EXPECT_EQ(night("ann e5 f6"), "ann a b c d e? f!");
  night("ann g7 h8");
  reading.filters = {};
  EXPECT_EQ(night("bob a1 b2 c3 d4; ann i9 j10"), "ann a b c d e f g h i? j!; bob a b c d");
  EXPECT_THAT(last.split.record.absent_events, testing::IsEmpty());
}

TEST_F(WarmStart, CountsForFiltersOverBothLogs) {
  reading.filters.dedupe = true;
  reading.filters.min_count = 2;
  night("ann a1 b2 c3 d4 e5 f6; bob a1 b2 c3 d4 e5 f6; cat a1 b2");
  EXPECT_EQ(attempt("cat a7 e8 f9 z10"), "ann a b c d e f; bob a b c d e f; cat a b e? f!");
}

TEST_F(WarmStart, ServesTheOtherSplits) {
  night("ann a1 b2 c3 d4; bob a1 b2 c3");
  EXPECT_EQ(attempt("ann a5 b7; bob d6", parse_split("time")), "ann a b c d a b!; bob a b c d?");
  EXPECT_THAT(attempt("ann a5 b7; bob d6", parse_split("time:3")),
              HasSubstr("new events run from"));
  EXPECT_EQ(attempt("ann a1 b2; bob a1", {.kind = SplitKind::given,
                                          .valid = {csv("ann c3; bob b2 c3 d4")},
                                          .test = {csv("ann d4 e5")}}),
            "ann a b c d e!; bob a b c d?");
}

TEST_F(WarmStart, ATimeSplitPassesOverAnEventFromAWrongClock) {
  std::string log = "ann a1 b2 c999";
  for (const char* user : {"bob", "cat", "dan", "eve"})
    log += fmt::format("; {} a1 b2 c3 d4 e5", user);
  night(log);
  EXPECT_THAT(attempt("ann d7; bob f6 b8; cat a7", parse_split("time")),
              testing::StartsWith("ann a b d c; bob a b c d e f?* b!; cat a b c d e a?;"));
  EXPECT_THAT(notes, HasSubstr("user 'ann' has an event at"));
  EXPECT_THAT(attempt("fay a1 b2 a3", parse_split("time")), HasSubstr("give a newer log"));
}

TEST_F(WarmStart, AGivenSplitContinuesTheHistories) {
  night("ann a1 b2 c3 d4; bob a1 b2 c3; cat z1 b2 y9", "last", false);
  const SplitOptions given{
      .kind = SplitKind::given, .valid = {csv("ann f6; cat a5")}, .test = {csv("ann a7; dan b8")}};
  EXPECT_EQ(attempt("ann e5; dan a5", given),
            "ann a b c d e f? a!; bob a b c; cat z b a? y.; dan a b!");
  reading.filters = {.since = "2", .drop_users = {"bob"}};
  EXPECT_EQ(attempt("ann e5; dan a5", given), "ann b c d e f? a!; cat b a? y.; dan a b!");
}

TEST_F(WarmStart, AGivenSplitCannotPassOldEventsForNew) {
  night("ann a1 b2 c3 d4");
  const SplitOptions given{
      .kind = SplitKind::given, .valid = {csv("ann c13")}, .test = {csv("ann d14")}};
  EXPECT_THAT(attempt("ann a11 b12", given), HasSubstr("other times"));
}

TEST_F(WarmStart, RefusesWhatCouldPassOldEventsForNew) {
  night("ann a1 b2 c3 d4; bob b1 c2 d3");
  EXPECT_THAT(attempt("ann a1 b2 c3 d4"), HasSubstr("too few events are new"));
  EXPECT_THAT(attempt("ann a11 b12 c13 d14; bob b11 c12 d13"), HasSubstr("other times"));
  EXPECT_THAT(attempt("ann c2 d3 e9; bob c1 d2"), HasSubstr("other times"));
  EXPECT_THAT(attempt("ann a b c d e f"), HasSubstr("has none"));
}

// Each night's log is a random stretch of one stream, with its ties in a random order, and each
// night forgets something. The reference is a plain set of what was trained on.
TEST_F(WarmStart, NoTargetOfARandomChainWasEverTrainedOn) {
  using Event = std::tuple<std::string, std::string, int64_t>;
  for (const bool timed : {true, false}) {
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    std::set<Event> trained;
    last = {};
    for (int now = 3; now <= 12; ++now) {
      std::string log;
      const int from = last.log.user_ids.empty() ? 0 : static_cast<int>(random() % now);
      for (char user = 'a'; user <= 'f'; ++user) {
        log += fmt::format("{}{}", log.empty() ? "" : ";", user);
        for (int time = from; time < now; ++time) {
          const int first = static_cast<int>(random() % 2);
          for (const int tie : {first, 1 - first}) {
            log += fmt::format(" {:c}{}", 'a' + (user + 2 * time + tie) % 26,
                               timed ? std::to_string(time + 1) : "");
          }
        }
      }
      reading.filters.drop_users = {std::string(1, static_cast<char>('a' + random() % 6))};
      night(log);

      const Histories& events = last.log.histories;
      const auto event_at = [&](int32_t user, int64_t place) {
        return Event{last.log.user_ids[user], last.log.item_ids[events.items[place]],
                     timed ? events.times[place] : 0};
      };
      for (const auto& queries : {last.split.valid, last.split.test}) {
        EXPECT_GE(queries.size(), 4) << "a user who returns may have too few events";
        for (const Query& q : queries) EXPECT_FALSE(trained.contains(event_at(q.user, q.end)));
      }
      for (int32_t user = 0; user < events.users(); ++user) {
        for (int64_t e = events.offsets[user]; e < events.offsets[user + 1]; ++e) {
          trained.insert(event_at(user, e));
        }
      }
    }
  }
}

}  // namespace
}  // namespace hyperclr::model_tests
