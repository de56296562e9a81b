#include <fmt/core.h>

#include <set>

#include "kernels/common/random.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using TieRule = LogFixture;

// Each pair of items is tied for `forward` users in one direction, and `backward` in the other.
// Half of the pairs run against the order of their ids.
std::string tied_pairs(int pairs, int forward, int backward) {
  std::string text = "user,item,date\n";
  for (int pair = 0; pair < pairs; ++pair) {
    for (int user = 0; user < forward + backward; ++user) {
      for (const char item : std::string_view((user < forward) == (pair % 2 == 0) ? "ab" : "ba")) {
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
  for (int i = 0; i < 300; ++i)
    text += fmt::format("{0},{1}{0},1\n{0},b{0},1\n{0},b{0},1\n", i, "ac"[i % 2]);
  EXPECT_FALSE(read(text).ties_shuffled);
}

TEST_F(TieRule, ShufflingRemovesThePatternAndFileKeepsIt) {
  const auto users_in_file_order = [&](Ties ties) {
    const Log log = read(tied_pairs(500, 2, 0), {.ties = ties});
    int count = 0;
    for (int32_t user = 0; user < 1000; ++user) {
      count += items_of(log, user)[0] == "ab"[user / 2 % 2] ? 1 : 0;
    }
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

// No two users share an item. `spell` gives the id of a number, and numbers rise for each user.
std::string sorted_rows(std::string_view time, std::string (*spell)(int)) {
  const Random draws(1, Draw::synth);
  std::vector<std::string> rows(20);
  for (int item = 0; item < 120; ++item) {
    const size_t user = draws.below(rows.size(), item);
    rows[user] += fmt::format("{},{}{}\n", user, spell(item), time);
  }
  std::string text = time.empty() ? "user,item\n" : "user,item,time\n";
  for (const std::string& own : rows) text += own;
  return text;
}

TEST_F(TieRule, ShufflesASortByIdHoweverSparseTheLog) {
  using Spell = std::string (*)(int);
  for (const Spell spell :
       std::initializer_list<Spell>{[](int i) { return std::to_string(i); },
                                    [](int i) { return fmt::format("i{:03}", 500 - i); }}) {
    for (const char* time : {",1710258600", ""}) {
      const std::string text = sorted_rows(time, spell);
      const std::string in_file_order = sequences_of(text, {.ties = Ties::file});
      EXPECT_NE(sequences_of(text), in_file_order);
      EXPECT_THAT(notes, Contains(HasSubstr("by item id")));
    }
  }
  EXPECT_FALSE(
      read(sorted_rows("", [](int i) { return std::to_string(i * 7919 % 251); })).ties_shuffled);
}

TEST_F(TieRule, ASeriesIsNoSort) {
  std::string text = "user,item\n";
  for (int i = 0; i < 500; ++i) text += fmt::format("{},{}\n", i / 10, i % 250);
  EXPECT_FALSE(read(text).ties_shuffled);
}

TEST_F(TieRule, LogWithoutTimesKeepsItsOrder) {
  const Log log = read("u a b c d\n", {.format = Format::lines, .ties = Ties::shuffle});
  EXPECT_EQ(sequences(log), "u a b c d|");
  EXPECT_FALSE(log.ties_shuffled);
}

}  // namespace
}  // namespace hyperclr
