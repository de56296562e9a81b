#include "model/study/study.h"

#include <cmath>

#include "tests/study/study_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::Not;

class Studies : public StudyFixture {
 protected:
  std::string model(const std::string& run) const {
    return contents(folder / run / "model.safetensors");
  }
  Settings settings(const std::string& run) const {
    return load_run(folder / "study/runs" / run).model.settings;
  }

  // Each user's gain in NDCG@10, from the ranks that hyperclr_eval lists.
  std::vector<double> gains(const std::string& run) {
    EXPECT_EQ(run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_eval",
                            "study/runs/" + run + " --device cpu --ranks ranks.csv"),
              0);
    std::vector<double> values;
    for (const Record& target : csv("ranks.csv")) {
      const int rank = std::stoi(target.at("rank"));
      values.push_back(rank <= 10 ? 1 / std::log2(rank + 1) : 0);
    }
    return values;
  }

  // Stops the study of `--sweep lr=0.01 --seeds 1` after its first epoch.
  void interrupt_study() const {
    study::StudyOptions options{study::sweep({.assignments = {"epochs=2", "dim=16"}}, "lr=0.01"),
                                1,
                                {folder / "log"},
                                folder / "study"};
    options.request.reading.format = Format::lines;
    bool stop = false;
    EXPECT_THROW(
        study::Study(options, *open_cpu(1), {})
            .run({.epoch_done = [&](const EpochReport&) { stop = true; }}, [&] { return stop; }),
        Stopped);
  }
};

TEST_F(Studies, AnAblationHasTheFiguresOfItsRuns) {
  ASSERT_EQ(study("--ablate --seeds 2 --seed 7"), 0) << err;
  const std::string printed = out;
  EXPECT_THAT(contents(folder / "study/tables.md"), testing::StartsWith(printed));
  EXPECT_EQ(settings("no-weights/seed-7").graph_weights, Settings::EdgeWeights::none);
  EXPECT_EQ(settings("no-views/seed-8").gat_layers + settings("no-views/seed-8").contrast_weight,
            0);
  EXPECT_EQ(settings("no-hypergraph/seed-8").hypergraph_layers, 0);
  EXPECT_FALSE(settings("no-hypergraph/seed-8").gate);
  EXPECT_EQ(csv("study/runs.csv").size(), 8);

  const std::array runs{gains("whole/seed-7"), gains("whole/seed-8"), gains("no-views/seed-7"),
                        gains("no-views/seed-8")};
  std::array<double, 2> scores{};
  double sum = 0;
  double squares = 0;
  for (size_t user = 0; user < 40; ++user) {
    for (const int seed : {0, 1}) scores[seed] += runs[2 + seed].at(user) / 40;
    const double difference = (runs[2][user] + runs[3][user] - runs[0][user] - runs[1][user]) / 2;
    sum += difference;
    squares += difference * difference;
  }
  const Record row = csv("study/summary.csv").at(2);
  const auto figure = [&](const char* name) { return std::stod(row.at(name)); };
  const double mean = (scores[0] + scores[1]) / 2;
  const double deviation = std::abs(scores[0] - scores[1]) / std::sqrt(2);
  EXPECT_NEAR(figure("test.full.ndcg@10"), mean, 1e-12);
  EXPECT_NEAR(figure("test.full.ndcg@10.sd"), deviation, 1e-12);
  EXPECT_NEAR(figure("difference"), sum / 40, 1e-12);
  EXPECT_NEAR(figure("t"), sum / std::sqrt((40 * squares - sum * sum) / 39), 1e-9);
  EXPECT_THAT(page_text("study/report.html"),
              HasSubstr(fmt::format("no-views\n{:.4f}\n±{:.4f}\n", mean, deviation)));
  EXPECT_THAT(page_text("study/plots/differences.svg"),
              HasSubstr(fmt::format("no-views: {:.4f}", sum / 40)));
}

TEST_F(Studies, AComparisonGivesEachModelTheSettingsThatItReads) {
  ASSERT_EQ(study("--compare HyperCLR,sasrec,popular --seeds 1 --set gat.fanout=2 --set "
                  "filter_seen=off < log",
                  "-"),
            0)
      << err;
  EXPECT_THAT(out, Not(HasSubstr("popularity"))) << "it is a variant";
  EXPECT_EQ(settings("hyperclr/seed-1").gat_fanout, 2);
  EXPECT_EQ(settings("sasrec/seed-1").dim, 16);
  EXPECT_FALSE(settings("sasrec/seed-1").filter_seen);
  EXPECT_EQ(csv("study/summary.csv").at(0).at("reference"), "true");
  EXPECT_THAT(page_text("study/report.html"), HasSubstr("ranked too"));
}

TEST_F(Studies, TakeATrainersRunForTheirOwnAndRepeatNothing) {
  ASSERT_EQ(train(std::string("log --no-refit --out study/runs/layers=1/seed-1 --set layers=1") +
                  kBriefly),
            0);
  ASSERT_EQ(study("--sweep ' Layers = 1.0, 2' --seeds 1"), 0) << err;
  EXPECT_THAT(err, AllOf(HasSubstr("layers=1, seed 1, has already finished"),
                         HasSubstr("layers=2, seed 1\n")));
  const std::string summary = contents(folder / "study/summary.csv");
  ASSERT_EQ(study("--sweep layers=1,2 --seeds 1 --overwrite --set max_len=50"), 0) << err;
  EXPECT_THAT(err, Not(HasSubstr("Epoch")));
  EXPECT_EQ(contents(folder / "study/summary.csv"), summary);
}

TEST_F(Studies, TakeARunWhoseBatchAGpuChose) {
  ASSERT_EQ(synth("--users 100 --items 60 --events 27000"), 0) << err;
  const std::string tiny =
      "demo.csv --epochs 1 --set dim=16 --set max_len=4 --set layers=1 --set heads=1 "
      "--set gate=false --set gat.layers=0 --set contrast.weight=0 --set negatives=8 "
      "--set blend=false --split last ";
  ASSERT_EQ(run_in_folder("env", "HYPERCLR_EMULATOR_SMS=132 " HYPERCLR_PROGRAMS
                                 "/hyperclr_emulated_train " +
                                     tiny + "--no-refit --out study/runs/hyperclr/seed-1"),
            0)
      << err;
  EXPECT_THAT(err, HasSubstr("batch_tokens=896"));
  EXPECT_EQ(run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_study",
                          tiny + "--compare hyperclr --seeds 1 --device cpu --out study"),
            0)
      << err;
  EXPECT_THAT(err, HasSubstr("has already finished"));
}

TEST_F(Studies, TakeNoRunOfOtherDataOrSettings) {
  const std::string sweep = "--sweep lr=0.02,0.01 --seeds 1 ";
  ASSERT_EQ(study("--sweep lr=0.01 --seeds 1"), 0) << err;
  const std::string run = "study/runs/lr=0.01/seed-1";
  const std::string before = model(run);
  expect_failure(study(sweep + "--set dropout=0.1"), 1,
                 fmt::format("seed-1: its run has dropout={}, not 0.1",
                             settings("lr=0.01/seed-1").dropout.value));
  expect_failure(study(sweep + "--set filter_seen=false"), 1, "has filter_seen=true");
  expect_failure(study(sweep + "--drop-user u3"), 1, "is of another log");
  EXPECT_FALSE(exists(folder / "study/runs/lr=0.02")) << "nothing trains before all is checked";
  EXPECT_TRUE(model(run) == before);

  ASSERT_EQ(train("log --overwrite --set lr=0.01 --out " + run + kBriefly), 0) << err;
  expect_failure(study(sweep), 1, "was trained without --no-refit");
  ASSERT_EQ(study(sweep + "--overwrite"), 0) << err;
  EXPECT_TRUE(model(run) == before);
}

TEST_F(Studies, TakeNoRunOfAnotherSplit) {
  fs::copy(HYPERCLR_FORMAT1 "/log.csv", folder);
  const auto study_by = [&](const std::string& split) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_study",
                         "log.csv --out study --sweep dim=16 --seeds 1 --epochs 1 --device cpu "
                         "--split " +
                             split);
  };
  ASSERT_EQ(study_by("last"), 0) << err;
  expect_failure(study_by("time"), 1, "choose another --out, or add --overwrite");
  EXPECT_EQ(study_by("time --overwrite"), 0) << err;
}

TEST_F(Studies, ResumeTheRunThatWasInterrupted) {
  interrupt_study();
  expect_failure(study("--sweep lr=0.01 --seeds 1 --epochs 3"), 1, "has epochs=2, not 3");
  ASSERT_EQ(study("--sweep lr=0.01 --seeds 1"), 0) << err;
  EXPECT_THAT(err, HasSubstr("Resuming in epoch 2"));
  ASSERT_EQ(train(std::string("log --no-refit --out unbroken --set lr=0.01") + kBriefly), 0);
  EXPECT_TRUE(model("study/runs/lr=0.01/seed-1") == model("unbroken"));
}

TEST_F(Studies, OutliveRunsThatDiverge) {
  interrupt_study();
  {
    const RunWriter writer(folder / "study/runs/lr=0.01/seed-1");
    auto [job, state] = writer.read_checkpoint();
    std::ranges::fill(state.optimizer.weights, NAN);
    writer.save_checkpoint(job, state);
  }
  ASSERT_EQ(study("--sweep lr=1e38,0.01,0.001 --seeds 2"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("lr=1e+38 (diverged)"), HasSubstr("lr=0.01 (1 of 2 diverged)"),
                         HasSubstr("**lr=0.001**")));
  EXPECT_THAT(page_text("study/report.html"), HasSubstr("lr=0.01 diverged in 1 of 2 runs"));
  EXPECT_THAT(page_text("study/runs/lr=0.01/seed-1/report.html"),
              AllOf(HasSubstr("Training broke off"), Not(HasSubstr("Test NDCG"))));

  expect_failure(study("--sweep lr=1e38,0.01 --seeds 1"), 1, "every run diverged");
  EXPECT_THAT(page_text("study/report.html"), HasSubstr("lr=1e+38 diverged"));
  EXPECT_FALSE(exists(folder / "study/plots/differences.svg")) << "it was of the earlier study";
}

TEST_F(Studies, RefuseAWrongCallBeforeAnyTraining) {
  const std::pair<const char*, const char*> calls[] = {
      {"", "one of --compare, --ablate and --sweep"},
      {"--ablate --sweep dim=16", "excludes"},
      {"--ablate --model sasrec", "parts that sasrec lacks"},
      {"--sweep gat.depth=2 --model sasrec", "sasrec does not read gat.depth"},
      {"--compare sasrec,gru4rec --set gate=false", "does not read gate"},
      {"--ablate --set graph.weights=none", "no-weights would be the same as whole"},
      {"--ablate --seed 2147483647", "lower --seed"},
      {"--compare hyperclr,nothing", "there is no model"},
      {"--compare hyperclr,sasrec --set dims=8", "there is no setting"},
      {"--sweep dim", "a setting and its values"},
      {"--sweep dim=16,20", "dim=20: dim must be a multiple of 8"},
      {"--sweep dim=16,../x", "dim must be a whole number"},
      {"--sweep lr=0.1,1e-1", "lr=0.1 is named twice"},
      {"--sweep hypergraph.kernel=own,cusparse", "needs a GPU"},
      {"--sweep filter_seen=true,false", "all variants share it"},
      {"--sweep seed=1,2", "use --seeds"}};
  for (const auto& [arguments, cause] : calls) expect_failure(study(arguments), 2, cause);
  EXPECT_FALSE(exists(folder / "study"));
}

TEST_F(Studies, ReplaceNoFileOfAnothers) {
  fs::create_directory(folder / "study");
  write("mine", "study/tables.md");
  expect_failure(study("--ablate --overwrite"), 1, "tables.md, which no study wrote");
  EXPECT_EQ(contents(folder / "study/tables.md"), "mine");
}

}  // namespace
}  // namespace hyperclr::model_tests
