// A run folder is never lost, mixed with another or trusted when damaged.
#include <atomic>
#include <cmath>
#include <thread>

#include "model/run/job.h"
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

class RunFolder : public RunFixture {
 protected:
  void SetUp() override {
    RunFixture::SetUp();
    ASSERT_EQ(train_briefly(), 0) << err;
    original = files();
  }

  bool is_untouched() const { return files() == original; }

  // Stops a run at its second epoch's only step, and spoils the weights that it would go on with.
  void leave_diverging_checkpoint(const std::string& run) const {
    bool stop = false;
    const auto amend = [](Request& request) { request.reading.format = Format::lines; };
    EXPECT_THROW(
        Job({.logs = {folder / "log"}, .out = folder / run, .overwrite = true, .amend = amend},
            [](std::string_view) {})
            .run(*open_cpu(1), {.epoch_done = [&](const EpochReport&) { stop = true; }},
                 [&] { return stop; }),
        Stopped);
    const RunWriter writer(folder / run);
    Checkpoint checkpoint = writer.read_checkpoint();
    std::ranges::fill(checkpoint.state.optimizer.weights, NAN);
    writer.save_checkpoint(checkpoint.job, checkpoint.state);
  }

  RunFiles original;
};

TEST_F(RunFolder, IsReplacedOnlyWithOverwrite) {
  expect_failure(train_briefly("--out run --seed 2"), 1, "add --overwrite");
  EXPECT_TRUE(is_untouched());
  ASSERT_EQ(train_briefly("--out run --seed 2 --overwrite"), 0) << err;
  EXPECT_TRUE(files()["model.safetensors"] != original["model.safetensors"]);
  EXPECT_EQ(files().size(), original.size());
  EXPECT_EQ(recommend("run --all"), 0) << err;
}

TEST_F(RunFolder, IsNeverAFolderThatHoldsOtherThings) {
  original["notes.txt"] = contents(write("mine", "run/notes.txt"));
  expect_failure(train_briefly("--out run --overwrite"), 1, "notes.txt");
  EXPECT_TRUE(is_untouched());

  fs::create_directory(folder / "app");
  write("{}", "app/config.json");
  expect_failure(train_briefly("--out app --overwrite"), 1, "no part of a run");
  EXPECT_EQ(contents(folder / "app/config.json"), "{}");
  fs::rename(folder / "app/config.json", folder / "app/checkpoint.safetensors");
  expect_failure(train_briefly("--out app --overwrite"), 1, "no part of a run");
  EXPECT_EQ(contents(folder / "app/checkpoint.safetensors"), "{}");

  expect_failure(train_briefly("--out log --overwrite"), 1, "choose another --out");
}

TEST_F(RunFolder, HasOneWriterAtATime) {
  {
    const RunWriter other(folder / "run");
    expect_failure(train_briefly("--out run --overwrite"), 1, "another trainer");
    EXPECT_TRUE(is_untouched());
  }
  EXPECT_EQ(train_briefly("--out run --overwrite"), 0) << err;
}

TEST_F(RunFolder, OutlivesAFailedAttemptToReplaceIt) {
  expect_failure(train("absent --out run --overwrite"), 1, "absent");
  expect_failure(train_briefly("--out run --overwrite --set lr=1e38"), 1, "not finite");
  EXPECT_TRUE(is_untouched());
}

TEST_F(RunFolder, YieldsToNoRunThatBrokeOff) {
  leave_diverging_checkpoint("run");
  expect_failure(train("log --out run --resume"), 1, "The earlier run in run was kept");
  EXPECT_TRUE(is_untouched());

  leave_diverging_checkpoint("other");
  expect_failure(train("log --out other --resume"), 1, "The model of epoch 2 was kept in other");
  EXPECT_FALSE(exists(folder / "other/metrics.json"));
  EXPECT_EQ(recommend("other --all"), 0) << err;
  expect_failure(train("log --out other --resume"), 1, "its training broke off");
}

TEST_F(RunFolder, IsAlwaysOneWholeRunToAReader) {
  write("dan g f e d c\neve a g b f\n");
  ASSERT_EQ(train_briefly("--out other"), 0) << err;
  const std::array runs{load_run(folder / "run"), load_run(folder / "other")};
  std::atomic<bool> done = false;
  const std::jthread trainer([&] {
    const RunWriter writer(folder / "run");
    for (int turn = 0; turn < 60; ++turn) writer.save(runs[turn % 2], {});
    done = true;
  });
  while (!done) {
    const auto read = load_run(folder / "run");
    const auto& written = runs[read.log.user_ids == runs[0].log.user_ids ? 0 : 1];
    ASSERT_TRUE(read.model.weights == written.model.weights);
    ASSERT_EQ(read.log.histories.items, written.log.histories.items);
  }
  EXPECT_FALSE(exists(folder / "run/metrics.json")) << "it was of an earlier run";
}

TEST_F(RunFolder, KeepsTitlesAndHowItsLogWasRead) {
  write("item,title\nb,\"Beans, baked\"\nunsold,Nothing\n", "titles.csv");
  ASSERT_EQ(train_briefly("--out titled --items titles.csv"), 0) << err;
  const auto run = load_run(folder / "titled");
  ASSERT_EQ(run.catalog.titles.size(), 7);
  for (size_t item = 0; item < 7; ++item) {
    EXPECT_EQ(run.catalog.titles[item], run.log.item_ids[item] == "b" ? "Beans, baked" : "");
  }
  EXPECT_EQ(run.log.reading.precedent.layouts.at(0).format, Format::lines);
  EXPECT_TRUE(same_model("titled", "run"));
}

TEST_F(RunFolder, TakesThePlaceOfWhatAKilledRunLeft) {
  fs::create_directory(folder / "killed");
  write("half", "killed/model.safetensors.partial");
  ASSERT_EQ(train_briefly("--out killed"), 0) << err;
  EXPECT_FALSE(exists(folder / "killed/model.safetensors.partial"));
}

TEST_F(RunFolder, ItsConfigRepeatsTheRun) {
  ASSERT_EQ(train("log --format lines --config run/config.json --out again"), 0) << err;
  EXPECT_TRUE(contents(folder / "again/model.safetensors") == original["model.safetensors"]);
}

TEST_F(RunFolder, NamesAFileThatIsDamagedMissingOrOfAnotherRun) {
  write("dan g f e d c\neve a g b f\n");
  ASSERT_EQ(train_briefly("--out other"), 0) << err;
  for (const char* name :
       {"model.safetensors", "histories.safetensors", "split.safetensors", "ids.json"}) {
    const std::string path = std::string("run/") + name;
    std::string flipped = original[name];
    flipped[flipped.size() - 5] ^= 1;
    for (const std::string& bytes :
         {flipped, original[name].substr(0, 20), contents(folder / "other" / name)}) {
      write(bytes, path);
      expect_failure(recommend("run --all"), 1, path + ": it is damaged, or of another run");
    }
    fs::remove(folder / path);
    expect_failure(recommend("run --all"), 1, path + ": cannot read it");
    write(original[name], path);
  }
  EXPECT_EQ(recommend("run --all"), 0) << err;
}

TEST_F(RunFolder, NamesAConfigThatCannotBeTrusted) {
  const auto edit = [&](const std::string& from, const std::string& to) {
    std::string config = original["config.json"];
    write(config.replace(config.find(from), from.size(), to), "run/config.json");
  };
  edit(R"("dim": 16)", R"("dim": 32)");
  expect_failure(recommend("run --all"), 1, "run/config.json: it was damaged or edited");
  edit(R"("format_version": )", R"("format_version": 9)");
  expect_failure(recommend("run --all"), 1, "run/config.json: a newer HyperCLR");
  edit("{", "");
  expect_failure(recommend("run --all"), 1, "run/config.json: it is missing or damaged");
  expect_failure(recommend("absent --all"), 1, "absent/config.json");
}

}  // namespace
}  // namespace hyperclr::model_tests
