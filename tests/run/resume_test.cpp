// However the trainer ends, --resume finishes its run.
#include <csignal>

#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::ContainsRegex;
using testing::Not;

class Resume : public RunFixture {
 protected:
  void SetUp() override {
    RunFixture::SetUp();
    write("ann a b c d e\nbob b c d e f\ncat c d e f g\n");
    write("item,title\na,Apple\n", "titles.csv");
  }

  // Breaks a run that replaces "old" at each of its calls to the disk in turn.
  void expect_to_survive(const std::string& fault) {
    ASSERT_EQ(train_briefly("--out old --seed 2"), 0) << err;
    ASSERT_EQ(train(brief + "--out whole"), 0) << err;
    const std::vector<float> old_weights = load_run(folder / "old").model.weights;
    const std::vector<float> new_weights = load_run(folder / "whole").model.weights;
    int left_old = 0;
    int left_new = 0;
    for (int call = 1; call <= kDiskCalls; ++call) {
      SCOPED_TRACE(call);
      copy_run("old", "run");
      if (train_with_fault(fault + std::to_string(call), brief + "--out run --overwrite") == 0) {
        ASSERT_TRUE(same_model("run", "whole"));
        continue;
      }
      const std::vector<float> weights = load_run(folder / "run").model.weights;
      ASSERT_TRUE(weights == old_weights || weights == new_weights);
      ++(weights == old_weights ? left_old : left_new);
      // The options are on the disk from the fifth call on.
      ASSERT_EQ(train((call < 5 ? brief + "--overwrite --seed 1" : "log") + " --out run --resume"),
                0)
          << err;
      ASSERT_TRUE(same_model("run", "whole"));
      ASSERT_EQ(files().size(), files("whole").size());
      ASSERT_THAT(load_run(folder / "run").catalog.titles, testing::Contains("Apple"));
    }
    EXPECT_GT(left_old, 5);
    EXPECT_GT(left_new, 5);
    EXPECT_LT(left_old + left_new, kDiskCalls) << "some calls were not tried";
  }

  static constexpr int kDiskCalls = 50;
  const std::string brief = "log --format lines --epochs 2 --set dim=16 --items titles.csv ";
};

TEST_F(Resume, AfterAKillAtAnyMoment) { expect_to_survive("KILL_AT="); }

TEST_F(Resume, AfterAFullDiskAtAnyMoment) { expect_to_survive("FULL_AT="); }

TEST_F(Resume, AfterAWriteThatWasCutShort) {
  ASSERT_EQ(train(brief + "--out whole"), 0) << err;
  const int status = run_in_folder("prlimit", "--fsize=9000 '" HYPERCLR_PROGRAMS
                                              "/hyperclr_train' --device cpu --out run " +
                                                  brief);
  expect_failure(status, 1, "cannot write it: File too large");
  EXPECT_EQ(files().size(), 1);
  expect_failure(recommend("run --all"), 1, "its training has not finished");
  ASSERT_EQ(train("log --out run --resume"), 0) << err;
  EXPECT_TRUE(same_model("run", "whole"));
}

TEST_F(Resume, AfterCtrlCAndSigterm) {
  ASSERT_EQ(synth("--users 300 --items 100 --events 3000"), 0) << err;
  const std::string options =
      " --epochs 9 --set patience=9 --set dim=16 --set max_len=16 --set batch_tokens=16";
  ASSERT_EQ(train("demo.csv --threads 1 --out whole" + options), 0) << err;

  // Signals the trainer once it has printed `cue`.
  const auto interrupt = [&](int signal, const std::string& cue, const std::string& arguments) {
    write("'" HYPERCLR_PROGRAMS "/hyperclr_train' demo.csv --device cpu --threads 1 --out run" +
              arguments + " &\nwhile kill -0 $! && ! grep -q '" + cue +
              "' err; do sleep 0.005; done\nkill -" + std::to_string(signal) + " $!\nwait $!\n",
          "interrupt.sh");
    return run_in_folder("sh", "interrupt.sh");
  };
  EXPECT_EQ(interrupt(SIGINT, "Epoch 1", options), 130);
  EXPECT_THAT(err, ContainsRegex("stopped in epoch [2-9], .* add --resume"));
  EXPECT_EQ(interrupt(SIGTERM, "Settings", " --resume"), 143);
  EXPECT_EQ(out, "");

  ASSERT_EQ(train("demo.csv --out run --resume"), 0) << err;
  EXPECT_THAT(err, AllOf(HasSubstr("Resuming in epoch"), Not(HasSubstr("Epoch 1 "))));
  EXPECT_TRUE(same_model("run", "whole"));
  EXPECT_EQ(split(files()["epochs.jsonl"]).size(), 9);
}

TEST_F(Resume, RefusesAChangeAndSaysWhich) {
  write("ann a b c d e\nbob b c d e f\ncat c d e f g a\n", "longer");
  write("ann b a c d e\nbob b c d e f\ncat c d e f g\n", "reordered");
  const auto expect_refusals = [&] {
    const RunFiles before = files();
    for (const auto& [arguments, cause] :
         {std::pair{"log --set dim=32", "dim has changed from 16 to 32"},
          {"log --seed 4 --epochs 3", "seed has changed from 1 to 4, and epochs has changed"},
          {"log --set max_len=7", "max_len has changed from 50 to 7"},
          {"log --no-refit", "began without --no-refit"},
          {"log --init-from .", "began without --init-from"},
          {"log --drop-user cat", "an option that reads it"},
          {"longer", "it had 3 users, 7 items and 15 events, and has 3 users, 7 items and 16"},
          {"reordered", "its ids, times or order differ"}}) {
      expect_failure(train(std::string(arguments) + " --out run --resume"), 1, cause);
      EXPECT_TRUE(files() == before) << arguments;
    }
  };
  train_until_killed(brief + "--out run");
  expect_refusals();
  ASSERT_EQ(train(brief + "--out run --resume --set max_len=50"), 0) << err;
  expect_refusals();
}

TEST_F(Resume, RemembersTheSplit) {
  ASSERT_EQ(synth("--users 100 --items 40 --events 1500"), 0) << err;
  const std::string options = "demo.csv --epochs 1 --set dim=16 --split time --no-refit --out ";
  ASSERT_EQ(train(options + "whole"), 0) << err;
  train_until_killed(options + "run");
  expect_failure(train("demo.csv --out run --resume --split last"), 1, "the split has changed");
  ASSERT_EQ(train("demo.csv --out run --resume"), 0) << err;
  EXPECT_TRUE(same_model("run", "whole"));
  EXPECT_THAT(files()["metrics.json"],
              AllOf(HasSubstr(R"("split": "time")"), HasSubstr("test_from")));
}

TEST_F(Resume, BeginsARunThatHadNotBegunAndLeavesOneThatHasFinished) {
  ASSERT_EQ(train(brief + "--out run --resume"), 0) << err;
  EXPECT_THAT(err, HasSubstr("no checkpoint to resume"));
  const RunFiles before = files();
  ASSERT_EQ(train("log --out run --resume"), 0) << err;
  EXPECT_THAT(err, HasSubstr("run has already finished"));
  EXPECT_TRUE(files() == before);
}

TEST_F(Resume, ACheckpointYieldsOnlyToOverwriteAndGoodInputs) {
  train_until_killed(brief + "--out run");
  const std::string checkpoint = files()["checkpoint.safetensors"];
  expect_failure(train(brief + "--out run"), 1, "add --resume");
  expect_failure(train("absent --out run --overwrite"), 1, "absent");
  EXPECT_TRUE(files()["checkpoint.safetensors"] == checkpoint);
  ASSERT_EQ(train(brief + "--out run --overwrite --seed 2"), 0) << err;
  EXPECT_FALSE(exists(folder / "run/checkpoint.safetensors"));
}

TEST_F(Resume, NamesACheckpointThatCannotBeTrusted) {
  train_until_killed(brief + "--out run");
  const std::string whole = files()["checkpoint.safetensors"];
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  for (const std::string& bytes : {whole.substr(0, whole.size() - 1), whole.substr(0, 300),
                                   std::string(), with(R"("dim":16)", R"("dim":32)")}) {
    write(bytes, "run/checkpoint.safetensors");
    expect_failure(train("log --out run --resume"), 1, "run/checkpoint.safetensors: it is damaged");
  }
  write(with(R"("format_version":"5")", R"("format_version":"9")"), "run/checkpoint.safetensors");
  expect_failure(train("log --out run --resume"), 1, "checkpoint.safetensors: a newer HyperCLR");
}

}  // namespace
}  // namespace hyperclr::model_tests
