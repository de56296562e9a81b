// hyperclr_eval and hyperclr_data split, as a user calls them.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {
namespace {

using Json = nlohmann::json;

class Protocol : public ProgramFixture {
 protected:
  int eval(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_eval", "--device cpu " + arguments);
  }
  int export_split(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_data", "split " + arguments);
  }

  // Trains without a refit into "run", and returns its metrics.json.
  Json metrics_of(const std::string& arguments) {
    EXPECT_EQ(train(arguments + " --epochs 2 --set dim=16 --no-refit --overwrite --out run"), 0)
        << err;
    return Json::parse(contents(folder / "run/metrics.json"));
  }

  Json report_of(const std::string& arguments) {
    EXPECT_EQ(eval("run --json " + arguments), 0) << err;
    return Json::parse(out);
  }
};

class EachSplit : public Protocol, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Protocol::SetUp();
    ASSERT_EQ(synth("--users 200 --items 300 --events 2000"), 0) << err;
    metrics = metrics_of("demo.csv --split " + GetParam());
  }

  Json metrics;
};

TEST_P(EachSplit, ASampleOfUsersIsStatedAndIsTheSameInEval) {
  const Json sampled = metrics_of("demo.csv --set score.users=10 --split " + GetParam());
  EXPECT_THAT(err, HasSubstr("Scoring a seeded sample of 10 of the "));
  EXPECT_THAT(contents(folder / "run/report.html"), HasSubstr("a seeded sample of 10 of the "));
  EXPECT_EQ(sampled["protocol"]["users_scored"], 10);
  EXPECT_EQ(sampled["protocol"]["users_with_targets"], metrics["protocol"]["users_scored"]);
  EXPECT_EQ(report_of("")["model"]["full"], sampled["test"]["full"]);
  EXPECT_EQ(report_of("--users All")["model"]["full"], metrics["test"]["full"]);
  EXPECT_EQ(report_of("--users 3")["users"], 3);
  expect_failure(eval("run --users 0"), 2, "--users");
}

TEST_P(EachSplit, EvalReproducesTheMetricsFile) {
  EXPECT_EQ(metrics["protocol"]["split"], GetParam());
  for (const char* log : {"", "demo.csv"}) {
    Json report = report_of(log);
    EXPECT_EQ(report["users"], metrics["protocol"]["users_scored"]);
    report["model"].erase("catalogue");
    EXPECT_EQ(report["model"], metrics["test"]) << log;
  }
}

TEST_P(EachSplit, ItsExportTrainsToTheSameScores) {
  ASSERT_EQ(export_split("demo.csv --out parts --split " + GetParam()), 0) << err;
  const Json given = metrics_of("parts/train.csv --valid parts/valid.csv --test parts/test.csv");
  EXPECT_EQ(given["protocol"]["split"], "given");
  for (const char* part : {"data", "valid", "test"}) EXPECT_EQ(given[part], metrics[part]) << part;
  expect_failure(export_split("demo.csv --out parts"), 1, "add --overwrite");
}

INSTANTIATE_TEST_SUITE_P(, EachSplit, testing::Values("last", "time"));

TEST_F(Protocol, RefusesTargetsThatTheModelTrainedOn) {
  ASSERT_EQ(train_briefly(), 0) << err;
  expect_failure(eval("run"), 1, "--no-refit");
  expect_failure(eval("run log"), 1, "newer events");
}

TEST_F(Protocol, SaysWhetherSeenItemsWereFiltered) {
  for (const bool filtered : {true, false}) {
    ASSERT_EQ(train_briefly(
                  fmt::format("--out run --overwrite --no-refit --set filter_seen={}", filtered)),
              0);
    ASSERT_EQ(eval("run --json"), 0) << err;
    EXPECT_EQ(Json::parse(out)["filter_seen"], filtered);
    EXPECT_THAT(err, HasSubstr(filtered ? "were filtered" : "were not filtered"));
  }
}

TEST_F(Protocol, RefusesWrongCalls) {
  ASSERT_EQ(train_briefly("--out run --no-refit"), 0) << err;
  for (const char* k : {"0", "ten", "10,-1"}) {
    expect_failure(eval(std::string("run --k ") + k), 2, "--k");
  }
  expect_failure(eval("run log --ranks ./log"), 2, "--ranks");
  expect_failure(eval("run --ranks run/metrics.json"), 2, "--ranks");
  expect_failure(eval("run --dedupe"), 2, "need a log");
  expect_failure(train_briefly("--out other --valid log"), 2, "--test");
  expect_failure(train_briefly("--out other --valid log --test log --split last"), 2, "--split");
}

TEST_F(Protocol, ANewerLogMatchesAWorkedExample) {
  // Counts: a 1, b 2, c 3, d 3, e 3, f 2, g 1. The run remembers that the format is `lines`.
  ASSERT_EQ(train_briefly("--out run --set filter_seen=true"), 0) << err;
  write("ann f\nbob z a\n=dan y c\n", "newer");
  const Json report = report_of("newer --k 1,2 --ranks ranks.csv");
  EXPECT_EQ(report["targets"], 4);
  EXPECT_EQ(report["unknown_items"], 1);
  EXPECT_EQ(report["unknown_histories"], 1);
  EXPECT_EQ(report["first_events"], 1);
  EXPECT_EQ(report["popularity"]["full"]["hr@2"], 0.5);
  EXPECT_DOUBLE_EQ(report["popularity"]["full"]["mrr"], (1 + 1. / 2 + 1. / 3) / 4);
  EXPECT_DOUBLE_EQ(report["popularity"]["catalogue"]["coverage@2"], 5. / 7);
  EXPECT_EQ(report["model"]["full"]["hr@2"], 0.5) << "ann and bob each have two items left";
  using testing::MatchesRegex;
  EXPECT_THAT(split(contents(folder / "ranks.csv")),
              testing::ElementsAre("user,position,item,rank,popularity_rank,known",
                                   MatchesRegex("ann,6,f,[12],1,true"), "bob,6,z,,,false",
                                   MatchesRegex("bob,7,a,[12],2,true"), "'=dan,2,c,3,3,true"));
}

TEST_F(Protocol, ALateEventIsCountedAndNotScored) {
  write("user_id,item_id,timestamp\nann,a,1\nann,b,3\nann,c,5\nann,d,7\n", "old.csv");
  write("user_id,item_id,timestamp\nann,z,2\nann,a,8\n", "newer.csv");
  ASSERT_EQ(train("old.csv --epochs 1 --set dim=16 --out run"), 0) << err;
  const Json report = report_of("newer.csv");
  EXPECT_EQ(report["targets"], 1);
  EXPECT_EQ(report["late_events"], 1);
}

TEST_F(Protocol, HitsAndCoverageAreThoseOfTheRecommendedLists) {
  ASSERT_EQ(synth("--users 100 --items 200 --events 1000"), 0) << err;
  ASSERT_EQ(train("demo.csv --epochs 2 --set dim=16 --out run"), 0) << err;
  ASSERT_EQ(recommend("run --all -k 3"), 0) << err;
  std::set<std::string> listed;
  std::string newer = "user_id,item_id,timestamp\n";
  for (const std::string& line : split(out.substr(out.find('\n') + 1))) {
    const std::vector<std::string> cells = split(line, ',');
    listed.insert(cells[2]);
    if (cells[1] == "2") newer += cells[0] + "," + cells[2] + ",2000000000\n";
  }
  write(newer, "newer.csv");
  const Json model = report_of("newer.csv --k 1,2,3")["model"];
  EXPECT_EQ(model["full"]["hr@1"], 0);
  EXPECT_EQ(model["full"]["hr@2"], 1);
  EXPECT_DOUBLE_EQ(model["catalogue"]["coverage@3"], static_cast<double>(listed.size()) / 200);
}

}  // namespace
}  // namespace hyperclr::model_tests
