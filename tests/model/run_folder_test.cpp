// A run folder is never lost, mixed with another or trusted when damaged.
#include <map>

#include "model/run/folder.h"
#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {
namespace {

namespace fs = std::filesystem;

class RunFolder : public ProgramFixture {
 protected:
  void SetUp() override {
    ProgramFixture::SetUp();
    ASSERT_EQ(train_briefly(), 0) << err;
    original = files();
  }

  // The bytes of each file, by its name.
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> bytes;
    for (const fs::path& file : fs::directory_iterator(folder / "run")) {
      bytes[file.filename()] = contents(file);
    }
    return bytes;
  }
  bool is_untouched() const { return files() == original; }

  std::map<std::string, std::string> original;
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

  expect_failure(train_briefly("--out log --overwrite"), 1, "choose another --out");
}

TEST_F(RunFolder, HasOneWriterAtATime) {
  {
    const RunWriter other(folder / "run", true);
    expect_failure(train_briefly("--out run --overwrite"), 1, "another trainer");
    EXPECT_TRUE(is_untouched());
  }
  EXPECT_EQ(train_briefly("--out run --overwrite"), 0) << err;
}

TEST_F(RunFolder, OutlivesAFailedAttemptToReplaceIt) {
  expect_failure(train("absent --out run --overwrite"), 1, "absent");
  expect_failure(train_briefly("--out run --overwrite --set lr=1e38"), 1, "not finite");
  EXPECT_TRUE(is_untouched());

  // A folder in its way makes one of the last writes fail, as a full disk would.
  fs::create_directory(folder / "run/metrics.json.partial");
  expect_failure(train_briefly("--out run --overwrite --seed 2"), 1, "cannot write it");
  fs::remove(folder / "run/metrics.json.partial");
  EXPECT_TRUE(is_untouched());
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
  for (const char* name : {"model.safetensors", "histories.safetensors", "ids.json"}) {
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
