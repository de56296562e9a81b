// A run whose checksums are right, but whose contents are not, is refused with the file's name.
#include <sys/stat.h>

#include "model/recommend/recommender.h"
#include "model/settings/presets.h"
#include "tests/fuzz/sample_run.h"
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

class Forged : public RunFixture {
 protected:
  void forge(const std::string& model, const std::string& edits) {
    RunFiles forged = fuzz::sample_run(model);
    for (const std::string& line : split(edits)) fuzz::edit(forged, line);
    fuzz::forge(forged, folder);
  }

  std::string refusal(const std::string& model, const std::string& edits) {
    forge(model, edits);
    try {
      load_run(folder);
      const auto& [log, parts] = fuzz::sample_data();
      const Checkpoint checkpoint = read_checkpoint(folder / "checkpoint.safetensors");
      hyperclr::train(*open_cpu(1), log, parts, checkpoint.state, /*refit=*/false, {});
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "(none)";
  }
};

TEST_F(Forged, EveryModelLoadsUnedited) {
  for (const ModelKind& model : models()) EXPECT_EQ(refusal(std::string(model.name), ""), "(none)");
}

TEST_F(Forged, WrongSizesAndIndicesAreRefused) {
  struct Case {
    const char* edit;
    const char* file;
    const char* cause;
    const char* model = "hyperclr";
  };
  for (const auto& [edit, file, cause, model] : std::vector<Case>{
           {"config drop /settings", "config.json", "settings"},
           {"config set /files 0 7", "config.json", "files"},
           {"config set /settings/heads 0 3", "config.json", "multiple"},
           {"config set /settings/max_len 0 auto", "config.json", "max_len"},
           {"config set /settings/dim 0 512", "model.safetensors", "weights"},
           {R"(ids set /items/0 0 "\u001b[2J")", "ids.json", "'items'"},
           {"ids set /users/0 0 7", "ids.json", "number"},
           {"ids drop /titles/0", "ids.json", "'titles'"},
           {"ids drop /users/0", "histories.safetensors", "'offsets'"},
           {"histories resize offsets 0", "histories.safetensors", "'offsets'"},
           {"histories set offsets 1 999", "histories.safetensors", "'offsets'"},
           {"histories set items 0 10", "histories.safetensors", "'items'"},
           {"histories resize times 1", "histories.safetensors", "'times'"},
           {"histories set times 0 -9223372036854775807", "histories.safetensors", "'times'"},
           {"split set kind 0 3", "split.safetensors", "'kind'"},
           {"split resize roles 1", "split.safetensors", "'roles'"},
           {"model resize prior.offsets 0", "model.safetensors", "'prior.offsets'"},
           {"model set prior.columns 0 -1", "model.safetensors", "'prior.columns'"},
           {"model resize prior.values 1", "model.safetensors", "'prior.values'"},
           {"model resize blend.by_item 11", "model.safetensors", "'blend.by_item'"},
           {"model drop blend.together", "model.safetensors", "'blend.together'"},
           {"model resize counts.items 9", "model.safetensors", "'counts.items'"},
           {"model set counts.times 1 0", "model.safetensors", "'counts.times'"},
           {"model set links.columns 0 10", "model.safetensors", "'links.columns'"},
           {"model resize links.values 1", "model.safetensors", "'links.values'"},
           {"model resize ranker.next.scales 3", "model.safetensors", "'ranker.next'"},
           {"model resize nights 3", "model.safetensors", "'nights'"},
           {"model drop counts.items", "model.safetensors", "'counts.items'", "trending"},
           {"model drop tables.candidates", "model.safetensors", "'tables'"},
           {"model resize tables.views 9", "model.safetensors", "'tables.views'"},
           {"model reshape tables.items 8", "model.safetensors", "'tables.items'"},
           {"model resize tables.users 12", "model.safetensors", "'tables.users'", "lightgcn"},
           {"model set user_rows 0 13", "model.safetensors", "'user_rows'", "lightgcn"},
           {"model set transitions.columns 0 10", "model.safetensors", "'transitions", "apgl4sr"},
           {"record set /best_epoch 0 9", "checkpoint.safetensors", "damaged"},
           {"record set /pass/1 0 -1", "checkpoint.safetensors", "damaged"},
           {"checkpoint resize best_weights 1", "saved weights", "do not fit"},
       }) {
    EXPECT_THAT(refusal(model, edit), AllOf(HasSubstr(file), HasSubstr(cause))) << edit;
  }
}

TEST_F(Forged, RepeatedIdDoesNoHarm) {
  forge("hyperclr", "ids set /items/0 0 i9");
  const Recommender recommender(load_run(folder), [] { return open_cpu(1); }, {}, {});
  EXPECT_EQ(recommender.similar("i8", {}).items.size(), 9);
}

TEST_F(Forged, FileThatNeverEndsIsNotRead) {
  forge("popular", "");
  fs::remove(folder / "model.safetensors");
  ASSERT_EQ(mkfifo((folder / "model.safetensors").c_str(), 0600), 0);
  EXPECT_THROW(load_run(folder), std::runtime_error);
}

TEST_F(RunFixture, FailureLeavesNoFolderThatItMade) {
  fs::create_directory(folder / "mine");
  EXPECT_EQ(train("absent.csv --out mine/a/b/c/"), 1);
  EXPECT_EQ(train("absent.csv --out mine/a/" + std::string(300, 'x')), 1);
  EXPECT_THAT(err, HasSubstr("cannot write there"));
  EXPECT_TRUE(fs::is_empty(folder / "mine"));
}

}  // namespace
}  // namespace hyperclr::model_tests
