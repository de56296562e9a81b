// The programs under mpirun, as a user starts them.
#include <nlohmann/json.hpp>

#include "kernels/device.h"
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::ContainsRegex;
using testing::Not;

constexpr const char* kTrainer = " '" HYPERCLR_PROGRAMS "/hyperclr_train' --device cpu ";

class Launch : public RunFixture {
 protected:
  void SetUp() override {
    RunFixture::SetUp();
    ASSERT_EQ(synth("--users 200 --items 60 --events 2000"), 0) << err;
  }

  // Without the pause before it ends a failed job's processes.
  int mpirun(const std::string& arguments) {
    return run_in_folder(HYPERCLR_MPIRUN, "--mca odls_base_sigkill_timeout 0 " + arguments);
  }
  int train_on(int processes, const std::string& arguments) {
    return mpirun("-n " + std::to_string(processes) + kTrainer + arguments);
  }

  // Starts two processes, and signals one of them once `cue` has been printed.
  int signal_rank(int process, const std::string& signal, const std::string& cue,
                  const std::string& arguments) {
    write("echo $$ > pid$OMPI_COMM_WORLD_RANK; exec" + (kTrainer + arguments), "rank.sh");
    write("'" HYPERCLR_MPIRUN "' -n 2 sh rank.sh &\nwhile kill -0 $! && ! grep -q '" + cue +
              "' err; do sleep 0.005; done\nkill -" + signal + " $(cat pid" +
              std::to_string(process) + ")\nwait $!\n",
          "signal.sh");
    return run_in_folder("sh", "signal.sh");
  }

  static int64_t lines_with(const std::string& part, const std::string& text) {
    return std::ranges::count_if(split(text),
                                 [&](const auto& line) { return line.find(part) != line.npos; });
  }

  // mpirun adds lines of its own.
  void expect_one_message(int status, int expected_status, const std::string& cause) const {
    EXPECT_EQ(status, expected_status) << err;
    EXPECT_EQ(out, "");
    EXPECT_EQ(lines_with("hyperclr_train: ", err), 1) << err;
    EXPECT_THAT(err, HasSubstr(cause));
  }

  void expect_alike(const std::string& run, const std::string& other) const {
    const auto metrics = [&](const std::string& name) {
      return nlohmann::json::parse(contents(folder / name / "metrics.json"));
    };
    EXPECT_EQ(metrics(run)["protocol"], metrics(other)["protocol"]);
    EXPECT_NEAR(metrics(run)["test"]["full"]["mrr"], metrics(other)["test"]["full"]["mrr"], 0.01);
    const std::vector<float> weights = load_run(folder / run).model.weights;
    const std::vector<float> others = load_run(folder / other).model.weights;
    double distance = 0;
    for (size_t i = 0; i < weights.size(); ++i) distance += std::abs(weights[i] - others.at(i));
    EXPECT_LT(distance / static_cast<double>(weights.size()), 1e-4);
  }

  const std::string small = " --set dim=16 --set precision=fp32 --epochs 2";
  const std::string slow = small + " --epochs 16 --set patience=16 --set max_len=16" +
                           " --set batch_tokens=16 --set lr=0.0002";
};

TEST_F(Launch, RanksTrainOneRunAndOneReports) {
  ASSERT_EQ(train("demo.csv --out one" + small), 0) << err;
  ASSERT_EQ(train_on(2, "- --out two --format csv < demo.csv" + small), 0) << err;
  EXPECT_EQ(lines_with("test, full", out), 1);
  for (const char* part : {"Log: ", "on each of 2 ranks", "Epoch 2", "Saved"}) {
    EXPECT_EQ(lines_with(part, err), 1) << part << '\n' << err;
  }
  EXPECT_EQ(files("two").size(), files("one").size());
  expect_alike("two", "one");

  ASSERT_EQ(train_on(2, "demo.csv --out again --threads 2" + small), 0) << err;
  EXPECT_TRUE(same_model("again", "two"));
  ASSERT_EQ(train_on(3, "demo.csv --out again --resume"), 0) << err;
  EXPECT_EQ(lines_with("has already finished", err), 1);
}

TEST_F(Launch, AnEarlierRunAndATimeSplitReachEveryRank) {
  ASSERT_EQ(train("demo.csv --out old" + small), 0) << err;
  write(contents(folder / "demo.csv") + "new,1,2000000000\nnew,2,2000000001\nnew,3,2000000002\n" +
            "new,4,2000000003\n",
        "more.csv");
  for (const std::string& options :
       {std::string("more.csv --init-from old"), "demo.csv --split time" + small}) {
    ASSERT_EQ(train(options + " --out one --overwrite"), 0) << err;
    ASSERT_EQ(train_on(2, options + " --out two --overwrite"), 0) << err;
    expect_alike("two", "one");
  }
}

TEST_F(Launch, AKilledRankEndsTheJobAndAnyNumberResume) {
  ASSERT_EQ(train("demo.csv --out whole" + slow), 0) << err;
  EXPECT_EQ(signal_rank(1, "TERM", "Epoch 1", "demo.csv --out run" + slow), 143);
  EXPECT_THAT(err, ContainsRegex("stopped in epoch [0-9]+, .* add --resume"));
  EXPECT_EQ(lines_with("hyperclr_train: ", err), 1) << err;

  EXPECT_EQ(signal_rank(1, "KILL", "Epoch ", "demo.csv --out run --resume"), 137);
  EXPECT_THAT(err, ContainsRegex("rank 1 .* signal 9"));
  EXPECT_EQ(out, "");

  copy_run("run", "copy");
  ASSERT_EQ(train_on(3, "demo.csv --out run --resume"), 0) << err;
  EXPECT_THAT(err, AllOf(HasSubstr("Resuming in epoch"), Not(HasSubstr("Epoch 1 "))));
  expect_alike("run", "whole");
  ASSERT_EQ(train("demo.csv --out copy --resume"), 0) << err;
  expect_alike("copy", "whole");
}

TEST_F(Launch, BadInputGivesOneMessage) {
  expect_one_message(train_on(3, "missing.csv --out run"), 1, "missing.csv");
  expect_one_message(train_on(3, "demo.csv --out run --sped 2"), 2, "--sped");
  expect_one_message(train_on(3, "demo.csv --out run --set dim=7"), 2, "dim");
  expect_one_message(train_on(2, "demo.csv --out run --set hypergraph.kernel=cusparse"), 2, "GPU");
  expect_one_message(mpirun("-n 1" + (kTrainer + small) + " demo.csv --out run : -n 1" + kTrainer +
                            "demo.csv --out other"),
                     2, "the same --out");
  EXPECT_FALSE(exists(folder / "run"));
}

TEST_F(Launch, AFullDiskStopsEveryRank) {
  const std::string faulty = "-n 2 env FULL_AT=6 LD_PRELOAD='" HYPERCLR_FAULTY_DISK "'";
  expect_one_message(mpirun(faulty + kTrainer + "demo.csv --out run" + small), 1, "No space");
  EXPECT_EQ(train_on(2, "demo.csv --out run --resume"), 0) << err;
}

TEST_F(Launch, AnotherRanksFailureIsNamed) {
  const std::string command =
      " -n 1 env CUDA_VISIBLE_DEVICES= '" HYPERCLR_PROGRAMS "/hyperclr_train' demo.csv --out run";
  expect_one_message(mpirun(command + " :" + command + " --device cuda"), 1,
                     "hyperclr_train: rank 1: ");
  EXPECT_THAT(err, HasSubstr("use --device cpu"));
}

TEST_F(Launch, WithoutMpiSupportOnlyOneProcessTrains) {
  fs::create_directories(folder / "bare" / "bin");
  fs::copy(HYPERCLR_PROGRAMS "/hyperclr_train", folder / "bare" / "bin");
  const std::string trainer = " bare/bin/hyperclr_train demo.csv --device cpu --out run" + small;
  // A library that does not load hides the build's own.
  fs::create_directory(folder / "bare" / "lib");
  write("", "bare/lib/libhyperclr_mpi.so");
  expect_one_message(mpirun("-n 2" + trainer), 1, "MPI support does not load");
  EXPECT_FALSE(exists(folder / "run"));
  EXPECT_EQ(mpirun("-n 1" + trainer), 0) << err;
}

TEST_F(Launch, ALauncherThatMpiDoesNotKnowIsRefused) {
  const std::string task = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2";
  const std::string trainer = kTrainer + ("demo.csv --out run" + small);
  expect_one_message(run_in_folder("env", task + trainer), 1, "srun --mpi=pmix");
  EXPECT_EQ(run_in_folder("env", task + " HYPERCLR_ALONE=1" + trainer), 0) << err;
}

TEST_F(Launch, OtherProgramsRunOnce) {
  ASSERT_EQ(train("demo.csv --out run" + small), 0) << err;
  ASSERT_EQ(recommend("run --all"), 0) << err;
  const std::string lists = out;
  ASSERT_EQ(mpirun("-n 3 '" HYPERCLR_PROGRAMS "/hyperclr_recommend' run --all"), 0) << err;
  EXPECT_EQ(out, lists);
  EXPECT_EQ(lines_with("only the first of the 3", err), 1) << err;

  ASSERT_EQ(train_on(2, "--version"), 0) << err;
  EXPECT_EQ(lines_with("HyperCLR", out), 1);
  ASSERT_EQ(train_on(2, "demo.csv --profile --steps 2" + small), 0) << err;
  EXPECT_EQ(lines_with("sum over ranks", out), 1) << out;
}

TEST_F(Launch, RanksShareTheCores) {
  const int cores = permitted_cores();
  if (cores < 2 || std::getenv("OMP_NUM_THREADS") != nullptr) GTEST_SKIP() << "it needs two cores";
  const auto threads_under = [&](const std::string& options) {
    EXPECT_EQ(mpirun(options + kTrainer + "demo.csv --steps 1" + small), 0) << err;
    return std::stoi(err.substr(err.find(", ", err.find("Device")) + 2));
  };
  EXPECT_EQ(threads_under("-n 1"), cores);
  EXPECT_EQ(threads_under("-n 2"), cores / 2);
  EXPECT_EQ(threads_under("-n 2 --bind-to none"), cores / 2);
  EXPECT_EQ(threads_under("-n 1 --bind-to hwthread"), 1);
}

}  // namespace
}  // namespace hyperclr::model_tests
