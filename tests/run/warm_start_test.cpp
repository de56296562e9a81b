// --init-from, and the nightly recipe of docs/training.md.
#include "model/run/warm_start.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "model/networks/network.h"
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

class WarmStart : public RunFixture {
 protected:
  // Cuts a log by time into 1.csv, 2.csv and 3.csv, and trains on the first.
  void SetUp() override {
    RunFixture::SetUp();
    ASSERT_EQ(synth("--users 400 --items 120 --events 6000"), 0) << err;
    std::vector<std::string> rows = split(contents(folder / "demo.csv"));
    rows.erase(rows.begin());
    std::ranges::sort(rows, {}, [](const auto& row) { return split(row, ',')[2] + row; });
    std::vector<std::string> nights(3, "who,what,when\n");
    for (size_t row = 0; row < rows.size(); ++row) {
      nights[row < 4800 ? 0 : row < 5400 ? 1 : 2] += rows[row] + '\n';
    }
    nights[1] += "newcomer,novelty," + split(rows[5000], ',')[2] + '\n';
    for (int night = 0; night < 3; ++night)
      write(nights[night], std::to_string(night + 1) + ".csv");
    write("item,title\n1,First\n", "titles.csv");
    ASSERT_EQ(train("1.csv --out one --items titles.csv " + options), 0) << err;
  }

  // Of an epoch that counts from 0.
  double loss_in(const std::string& run, size_t epoch) const {
    return nlohmann::json::parse(split(files(run)["epochs.jsonl"]).at(epoch))["loss"];
  }

  std::vector<double> valid_scores(const std::string& run) const {
    std::vector<double> scores;
    for (const std::string& line : split(files(run)["epochs.jsonl"])) {
      scores.push_back(nlohmann::json::parse(line)["valid_ndcg@10"]);
    }
    return scores;
  }

  const std::string options = "--columns user=who,item=what,time=when --set dim=16 --epochs 4";
};

// User, item and time of the events whose role passes the test.
template <class Test>
auto events_of(const Run& run, Test test) {
  std::set<std::tuple<std::string, std::string, int64_t>> events;
  const Histories& log = run.log.histories;
  for (int32_t user = 0; user < log.users(); ++user) {
    for (int64_t e = log.offsets[user]; e < log.offsets[user + 1]; ++e) {
      if (!test(run.split.roles[e])) continue;
      events.emplace(run.log.user_ids[user], run.log.item_ids[log.items[e]], log.times[e]);
    }
  }
  return events;
}

TEST_F(WarmStart, ThreeNightsScoreOnlyOnEventsThatNoEarlierNightSaw) {
  fs::create_directory_symlink("one", folder / "current");
  for (const auto& [file, night] : {std::pair{"2.csv", "two"}, {"3.csv", "three"}}) {
    const auto earlier = load_run(folder / "current");
    ASSERT_EQ(train(std::string(file) + " --init-from current --out " + night), 0) << err;
    fs::remove(folder / "current");
    fs::create_directory_symlink(night, folder / "current");

    const auto run = load_run(folder / "current");
    EXPECT_EQ(split(files(night)["epochs.jsonl"]).size(), 1);
    EXPECT_EQ(run.started_from, earlier.id);
    const auto seen = events_of(earlier, [](Role) { return true; });
    const auto targets = events_of(run, [](Role r) { return r == Role::valid || r == Role::test; });
    EXPECT_GT(targets.size(), 20);
    EXPECT_EQ(std::ranges::count_if(targets, [&](const auto& e) { return seen.contains(e); }), 0);
  }
  EXPECT_EQ(load_run(folder / "three").log.histories.items.size(), 6001);
  EXPECT_THAT(load_run(folder / "three").catalog.titles, testing::Contains("First"));
  EXPECT_EQ(recommend("current --user newcomer"), 0) << err;

  ASSERT_EQ(train("1.csv 2.csv 3.csv --out fresh " + options), 0) << err;
  EXPECT_LT(loss_in("three", 0), loss_in("fresh", 3))
      << "one warm epoch should beat four cold ones";
}

TEST_F(WarmStart, ARunsOwnConfigTrainsTheSameModel) {
  ASSERT_EQ(train("1.csv --out plain --set blend=false " + options), 0) << err;
  for (const std::string run : {"one", "plain"}) {
    SCOPED_TRACE(run);
    const std::string columns = "--columns user=who,item=what,time=when";
    ASSERT_EQ(
        train(fmt::format("1.csv {} --config {}/config.json --out a --overwrite", columns, run)), 0)
        << err;
    EXPECT_TRUE(same_model("a", run));
    EXPECT_EQ(valid_scores("a"), valid_scores(run));

    const std::string night = "2.csv --overwrite --init-from " + run;
    ASSERT_EQ(train(night + " --out two"), 0) << err;
    ASSERT_EQ(train(night + " --config two/config.json --out b"), 0) << err;
    EXPECT_TRUE(same_model("b", "two"));
  }
}

TEST_F(WarmStart, WeightsFollowTheirItemsIds) {
  const auto earlier = load_run(folder / "one");
  const Settings& settings = earlier.model.settings;
  const Log log{.item_ids = {earlier.log.item_ids[9], "novelty", earlier.log.item_ids[2]}};
  const std::vector<float> weights = inherited_weights(earlier, settings, log);
  const std::vector<float> fresh = make_network(settings, {3})->parameters().initial_values(1);
  const auto row = [](const std::vector<float>& all, int item) {
    return std::vector(all.begin() + 16 * item, all.begin() + 16 * (item + 1));
  };
  EXPECT_EQ(row(weights, 0), row(earlier.model.weights, 9));
  EXPECT_EQ(row(weights, 1), row(fresh, 1));
  EXPECT_EQ(row(weights, 2), row(earlier.model.weights, 2));
  // The three rows are padded to 64 numbers, and every other parameter follows.
  EXPECT_TRUE(std::equal(weights.rbegin(), weights.rend() - 64, earlier.model.weights.rbegin()));
}

TEST_F(WarmStart, RefusesAnotherNetworkAndALogWithNothingNew) {
  expect_failure(train("2.csv --init-from one --out run --set dim=32"), 2, "has dim=16");
  expect_failure(train("2.csv --init-from one --out run --set fusion=concat"), 2, "has fusion=");
  expect_failure(train("2.csv --init-from one --out run --model sasrec"), 2, "model hyperclr");
  expect_failure(train("1.csv --init-from one --out run"), 1, "new");
  expect_failure(train("2.csv --init-from absent --out run"), 1, "absent/config.json");
  EXPECT_FALSE(exists(folder / "run"));
}

TEST_F(WarmStart, ANightInPlaceMayBeRunAgain) {
  const auto night = [&](const std::string& log) {
    return train("- --init-from one --out one --overwrite --resume --min-count 2 <" + log);
  };
  for (const char* log : {"2.csv", "3.csv"}) {
    const RunFiles before = files("one");
    ASSERT_EQ(night(log), 0) << err;
    const RunFiles after = files("one");
    EXPECT_FALSE(after == before);
    ASSERT_EQ(night(log), 0) << err;
    EXPECT_THAT(err, HasSubstr("already finished"));
    EXPECT_TRUE(files("one") == after);
  }
  expect_failure(train("3.csv --out one --resume --drop-user 5"), 1,
                 "an option that reads the log");
}

TEST_F(WarmStart, AFarSmallerRunReplacesAnotherOnlyByForce) {
  write(contents(folder / "1.csv").substr(0, contents(folder / "1.csv").find('\n', 7000)),
        "cut.csv");
  const RunFiles before = files("one");
  expect_failure(train("cut.csv --out one --overwrite " + options), 1, "has 4800 events");
  expect_failure(train("cut.csv --out one --overwrite --resume " + options), 1, "--force");
  EXPECT_TRUE(files("one") == before);
  ASSERT_EQ(train("cut.csv --out one --overwrite --force " + options), 0) << err;
  EXPECT_LT(load_run(folder / "one").log.histories.size(), 480);
}

TEST_F(WarmStart, ResumesOnlyFromTheSameEarlierRun) {
  ASSERT_EQ(train("2.csv --init-from one --out whole"), 0) << err;
  train_until_killed("2.csv --init-from one --out run");
  expect_failure(train("2.csv --out run --resume --init-from whole"), 1, "--init-from has changed");
  ASSERT_EQ(train("2.csv --out run --resume"), 0) << err;
  EXPECT_TRUE(same_model("run", "whole"));

  train_until_killed("2.csv --init-from one --out one --overwrite");
  ASSERT_EQ(train("2.csv --out one --resume"), 0) << err;
  EXPECT_TRUE(same_model("one", "whole"));
}

}  // namespace
}  // namespace hyperclr::model_tests
