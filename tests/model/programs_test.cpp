// From a log to scores and recommendations, through the programs.
#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <array>
#include <cmath>

#include "model/run/folder.h"
#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::StartsWith;

// The test NDCG@10 of ranking unseen items by their number of training events.
double ndcg_of_popularity(const Log& log) {
  const Split split = split_last(log.histories);
  std::vector<int> counts(log.item_ids.size());
  for (const int32_t item : split.training.items) ++counts[item];
  double total = 0;
  for (const Query query : split.test) {
    const auto history = log.histories.of(query.user);
    std::vector<int> scores = counts;
    for (const int32_t seen : history.first(history.size() - 1)) scores[seen] = -1;
    const auto rank =
        std::ranges::count_if(scores, [&](int score) { return score >= scores[history.back()]; });
    if (rank <= 10) total += 1 / std::log2(rank + 1);
  }
  return total / static_cast<double>(split.test.size());
}

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& entry : object.items()) keys.push_back(entry.key());
  return keys;
}

class Programs : public ProgramFixture {
 protected:
  Json metrics() const { return Json::parse(contents(folder / "run/metrics.json")); }
  double test_ndcg() const { return metrics()["test"]["full"]["ndcg@10"]; }

  std::vector<std::string> printed_column(size_t column) const {
    std::vector<std::string> cells;
    for (const std::string& line : split(out)) cells.push_back(split(line, ',').at(column));
    return cells;
  }
};

TEST_F(Programs, LearnAGeneratedLogAndRecommendFromIt) {
  ASSERT_EQ(synth("--users 500 --items 200 --events 6000"), 0) << err;
  ASSERT_EQ(train("demo.csv --out run --epochs 6 --set dim=32"), 0) << err;
  EXPECT_THAT(out, HasSubstr("test, full"));
  EXPECT_THAT(err, AllOf(HasSubstr("Device: cpu"), HasSubstr("Epoch 6"), HasSubstr("Saved run")));
  EXPECT_GT(test_ndcg(), 1.5 * ndcg_of_popularity(load_run(folder / "run").log));

  std::filesystem::remove(folder / "demo.csv");
  std::filesystem::rename(folder / "run", folder / "moved");
  ASSERT_EQ(recommend("moved --user 7 -k 3"), 0) << err;
  EXPECT_THAT(out, StartsWith("user,rank,item,score\n7,1,"));
  EXPECT_THAT(printed_column(1), ElementsAre("rank", "1", "2", "3"));
  EXPECT_GT(std::stod(printed_column(3)[1]), std::stod(printed_column(3)[3]));
  const std::string one_user = out.substr(out.find('\n'));
  ASSERT_EQ(recommend("moved --all -k 3"), 0) << err;
  EXPECT_THAT(out, HasSubstr(one_user));
  ASSERT_EQ(recommend("moved --all"), 0) << err;
  EXPECT_EQ(split(out).size(), 1 + 500 * 10);
}

TEST_F(Programs, MetricsHaveTheirPublishedFields) {
  write("ann a b c d e\nbob b c d e f\ncat g h\n");
  ASSERT_EQ(train_briefly(), 0) << err;
  const Json json = metrics();
  EXPECT_EQ(json.at("model"), "hyperclr");
  EXPECT_EQ(json.at("device"), "cpu");
  EXPECT_EQ(json.at("data"), Json::parse(R"({"users": 3, "items": 8, "events": 12})"));
  EXPECT_EQ(json.at("protocol"),
            Json::parse(R"({"split": "last", "ties": "file", "by_moments": false,
                                                 "filter_seen": true, "users_scored": 2,
                                                 "users_with_targets": 2, "targets_scored": 2})"));
  EXPECT_EQ(json.at("epochs"), 2);
  EXPECT_THAT(json.at("best_epoch").get<int>(), testing::AnyOf(1, 2));
  EXPECT_EQ(json.at("refitted"), true);
  EXPECT_GT(json.at("peak_memory_bytes"), 1'000'000);
  EXPECT_THAT(keys_of(json.at("seconds")),
              ElementsAre("epoch", "evaluate", "load", "phases", "total"));
  for (const char* part : {"valid", "test"}) {
    EXPECT_THAT(keys_of(json.at(part).at("sampled")),
                ElementsAre("hr@1", "hr@10", "hr@20", "hr@5", "mrr", "ndcg@1", "ndcg@10", "ndcg@20",
                            "ndcg@5"));
    EXPECT_THAT(keys_of(json.at(part).at("full")),
                ElementsAre("hr@1", "hr@10", "hr@20", "hr@5", "interval", "mrr", "ndcg@1",
                            "ndcg@10", "ndcg@20", "ndcg@5", "targets", "users"));
  }
  EXPECT_EQ(split(contents(folder / "run/epochs.jsonl")).size(), 2);
}

TEST_F(Programs, AWrongCallExitsWith2) {
  write("{\n\"dim\" 32}", "bad.json");
  const std::pair<const char*, const char*> calls[] = {
      {"", "--out"},
      {"--out run --fast", "--fast"},
      {"--out run --model other", "--model"},
      {"--out run --threads 0", "--threads"},
      {"--out run --seed -1", "seed must be"},
      {"--out run --set width=3", "no setting"},
      {"--out run --set dim=20", "a multiple of 8"},
      {"--out run --set dim=1024", "from 16 to 512"},
      {"--out run --set hypergraph.kernel=cusparse", "needs a GPU"},
      {"--out run --config bad.json", "bad.json: parse error at line 2"}};
  for (const auto& [arguments, cause] : calls) {
    expect_failure(train_briefly(arguments), 2, cause);
    EXPECT_FALSE(exists(folder / "run")) << arguments;
  }
  expect_failure(recommend("run"), 2, "--user");
  expect_failure(recommend("run --all --user ann"), 2, "--user");
  expect_failure(recommend("run --all -k 0"), 2, "-k");
}

TEST_F(Programs, ARunKeepsItsModel) {
  ASSERT_EQ(train_briefly("--out run --model hyperclr-paper --set gat.layers=1"), 0) << err;
  const auto config = nlohmann::json::parse(contents(folder / "run/config.json"));
  EXPECT_EQ(config.at("model"), "hyperclr-paper");
  EXPECT_EQ(config.at("settings").at("loss"), "binary");
  EXPECT_EQ(config.at("settings").at("gat.layers"), 1);
  EXPECT_EQ(train_briefly("--out run --resume"), 0) << err;
  expect_failure(train_briefly("--out run --resume --model hyperclr"), 1,
                 "the model has changed from hyperclr-paper to hyperclr");
  expect_failure(train_briefly("--out other --config run/config.json --model hyperclr"), 2,
                 "is for the model hyperclr-paper");
  ASSERT_EQ(train_briefly("--out again --config run/config.json"), 0) << err;
  EXPECT_EQ(contents(folder / "again/model.safetensors"),
            contents(folder / "run/model.safetensors"));
}

TEST_F(Programs, ABadFileOrUserExitsWith1) {
  write("u a\nu\n", "pairs");
  expect_failure(train("absent --out run"), 1, "absent: cannot read it");
  expect_failure(train("pairs --format pairs --out run"), 1, "line 2");
  expect_failure(train_briefly("--out run --config absent.json"), 1, "absent.json");
  expect_failure(train_briefly("--out run --set lr=1e38"), 1, "not finite");
  EXPECT_FALSE(exists(folder / "run"));
  ASSERT_EQ(train_briefly(), 0) << err;
  expect_failure(recommend("run --user nobody"), 1, "nobody");
}

TEST_F(Programs, RefuseALogWithNothingToScoreOrToLearn) {
  write("ann a b\nbob c\n");
  expect_failure(train_briefly(), 1, "no user has three events");
  write("ann a b c\nbob c\n");
  expect_failure(train_briefly(), 1, "nothing to learn");
}

TEST_F(Programs, RefuseAnEmptyFile) {
  write("");
  expect_failure(train_briefly(), 1, "log");
  expect_failure(train("log --out run"), 1, "log");
  EXPECT_FALSE(exists(folder / "run"));
}

TEST_F(Programs, TenItemsGiveListsOfThoseThatAreLeft) {
  write("ann 0 1 2 3 4 5 6 7 8 9\nbob 2 3 4 5 6 7 8\ncat 5\n");
  ASSERT_EQ(train("log --format lines --out run"), 0) << err;
  ASSERT_EQ(recommend("run --all"), 0) << err;
  EXPECT_EQ(split(out).size(), 1 + 0 + 3 + 9);
}

TEST_F(Programs, AUserWhoHasSeenEveryItemGetsAnEmptyList) {
  write("ann a b c d\n");
  ASSERT_EQ(train_briefly(), 0) << err;
  EXPECT_EQ(metrics()["test"]["sampled"]["hr@1"], 1) << "the target has no rival";
  ASSERT_EQ(recommend("run --all"), 0) << err;
  EXPECT_EQ(out, "user,rank,item,score\n");
}

TEST_F(Programs, ALogOfOneRepeatedItemRecommendsIt) {
  write("ann a a a a a\nbob a\n");
  ASSERT_EQ(train_briefly(), 0) << err;
  EXPECT_EQ(metrics()["protocol"]["filter_seen"], false);
  EXPECT_EQ(metrics()["test"]["full_repeated"]["users"], 1);
  ASSERT_EQ(recommend("run --all"), 0) << err;
  EXPECT_THAT(printed_column(2), ElementsAre("item", "a", "a"));
}

TEST_F(Programs, IdsThatLookLikeFormulasStayText) {
  write("=ann a b c d e\nbob a b c d e =1+2\n");
  ASSERT_EQ(train_briefly(), 0) << err;
  ASSERT_EQ(recommend("run --user =ann"), 0) << err;
  EXPECT_THAT(out, HasSubstr("\n'=ann,1,'=1+2,"));
}

TEST_F(Programs, TimeStepsAndWriteNothing) {
  ASSERT_EQ(train_briefly("--steps 3 --out run"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("median of 3;"), testing::Not(HasSubstr("adam"))));
  EXPECT_FALSE(exists(folder / "run"));
  ASSERT_EQ(train_briefly("--profile"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("median of 40;"), HasSubstr("adam")));
}

TEST_F(Programs, PrintPlainLinesToAFile) {
  ASSERT_EQ(train_briefly(), 0) << err;
  EXPECT_THAT(err, HasSubstr("\nEpoch 2 "));
  EXPECT_EQ((out + err).find_first_of("\x1b\r"), std::string::npos);
}

TEST_F(Programs, ShowABarWithTheTimeLeftOnATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0) GTEST_SKIP() << "this system has no pseudo-terminals";
  ASSERT_TRUE(grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  setenv("TERM", "xterm", 1);
  EXPECT_EQ(train_briefly(std::string("--out run 2>") + ptsname(terminal)), 0);

  std::string screen;
  std::array<char, 256> block{};
  for (ssize_t size = 0; (size = read(terminal, block.data(), block.size())) > 0;) {
    screen.append(block.data(), size);
  }
  close(terminal);
  EXPECT_THAT(screen, ContainsRegex(R"(Epoch 1 +\[[#.]+\] +[0-9]+% .* [0-9]+ s left)"));
  EXPECT_THAT(screen, HasSubstr("left\r\x1b[KEpoch 1")) << "a line should replace the bar";
}

using RealLog = Programs;

TEST_F(RealLog, LastFmBeatsPopularity) {
  const auto path = real_log("lastfm.txt");
  if (path.empty()) GTEST_SKIP() << "HYPERCLR_DATA names no folder with lastfm.txt";
  // Without the ranker, so that the margin is the network's own.
  ASSERT_EQ(train("'" + path.string() +
                  "' --format lines --out run --epochs 5 --no-refit --set blend=false"),
            0)
      << err;
  EXPECT_GT(test_ndcg(), 2 * ndcg_of_popularity(load_run(folder / "run").log));
}

}  // namespace
}  // namespace hyperclr::model_tests
