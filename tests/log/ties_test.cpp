#include <fmt/core.h>

#include <set>

#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using TieRule = LogFixture;

// Each pair of items is tied for `forward` users in one direction, and `backward` in the other.
std::string tied_pairs(int pairs, int forward, int backward) {
  std::string text = "user,item,date\n";
  for (int pair = 0; pair < pairs; ++pair) {
    for (int user = 0; user < forward + backward; ++user) {
      for (const char item : std::string_view(user < forward ? "ab" : "ba")) {
        text += fmt::format("{0}-{1},{2}{0},2024-03-12\n", pair, user, item);
      }
    }
  }
  return text;
}

// Rows of one user: an early event, one tied event for each letter, and a late event.
std::string history(std::string_view user, std::string_view tied_items) {
  std::string rows = fmt::format("{},<,1\n", user);
  for (const char item : tied_items) rows += fmt::format("{},{},2\n", user, item);
  return rows + fmt::format("{},>,3\n", user);
}

std::string items_of(const Log& log, int32_t user) {
  std::string letters;
  for (const int32_t item : log.histories.of(user)) letters += log.item_ids[item];
  return letters;
}

TEST_F(TieRule, ShufflesFrom200PairsThatKeepOneDirection85PercentOfTheTime) {
  EXPECT_FALSE(read(tied_pairs(199, 2, 0)).ties_shuffled);
  EXPECT_FALSE(read(tied_pairs(1000, 1, 0)).ties_shuffled);
  EXPECT_FALSE(read(tied_pairs(200, 21, 4)).ties_shuffled);
  EXPECT_THAT(notes, IsEmpty());
  EXPECT_TRUE(read(tied_pairs(200, 17, 3)).ties_shuffled);
  EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("85%"), HasSubstr("--ties file"))));
}

TEST_F(TieRule, RepeatsWithinOneHistoryAreNoEvidence) {
  std::string text = "user,item,time\n";
  for (int i = 0; i < 300; ++i) text += fmt::format("{0},a{0},1\n{0},b{0},1\n{0},b{0},1\n", i);
  EXPECT_FALSE(read(text).ties_shuffled);
}

TEST_F(TieRule, ShufflingRemovesThePatternAndFileKeepsIt) {
  const auto users_in_file_order = [&](Ties ties) {
    const Log log = read(tied_pairs(500, 2, 0), {.ties = ties});
    int count = 0;
    for (int32_t user = 0; user < 1000; ++user) count += items_of(log, user)[0] == 'a' ? 1 : 0;
    return count;
  };
  EXPECT_EQ(users_in_file_order(Ties::file), 1000);
  EXPECT_NEAR(users_in_file_order(Ties::automatic), 500, 60);
}

TEST_F(TieRule, ShuffleReachesEveryOrderAndMovesOnlyTiedEvents) {
  std::string text = "user,item,time\n";
  for (int user = 0; user < 100; ++user) text += history(std::to_string(user), "abc");
  const Log log = read(text, {.ties = Ties::shuffle});
  std::set<std::string> orders;
  for (int32_t user = 0; user < 100; ++user) orders.insert(items_of(log, user));
  EXPECT_THAT(orders, ElementsAre("<abc>", "<acb>", "<bac>", "<bca>", "<cab>", "<cba>"));
}

TEST_F(TieRule, ShuffleDependsOnNeitherItemsNorOtherUsers) {
  const std::string header = "user,item,time\n";
  const ReadOptions shuffle{.ties = Ties::shuffle};
  std::string alone = items_of(read(header + history("u", "abcdefgh"), shuffle), 0);
  EXPECT_NE(alone, "<abcdefgh>");
  std::ranges::replace(alone, 'h', 'z');
  const Log other = read(header + history("v", "xy") + history("u", "abcdefgz"), shuffle);
  EXPECT_EQ(items_of(other, 1), alone);
}

TEST_F(TieRule, LogWithoutTimesKeepsItsOrder) {
  const Log log = read("u a b c d\n", {.format = Format::lines, .ties = Ties::shuffle});
  EXPECT_EQ(sequences(log), "u a b c d|");
  EXPECT_FALSE(log.ties_shuffled);
}

}  // namespace
}  // namespace hyperclr
