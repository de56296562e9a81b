// What only C++ can ask of the public interface. tests/python covers the rest of it.
#include <gmock/gmock.h>
#include <hyperclr/hyperclr.h>

#include <future>

#include "tests/support/folder_fixture.h"

namespace hyperclr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Api : public FolderFixture {
 protected:
  Api() {
    for (int32_t event = 0; event < 400; ++event) {
      users.push_back(event % 50);
      items.push_back("item" + std::to_string((event % 50 * 7 + event / 50) % 30));
      times.emplace_back(std::chrono::seconds(1'700'000'000 + event * 600));
    }
    options.settings = {"epochs=2", "dim=16"};
    options.hardware = {DeviceKind::cpu, 1};
  }

  Frame frame() const { return frame_of({{"user", users}, {"item", items}, {"time", times}}); }

  std::vector<int32_t> users;
  std::vector<std::string> items;
  std::vector<Frame::Time> times;
  TrainOptions options;
};

TEST_F(Api, ColumnsGiveTheModelThatTheProgramMakesOfAFile) {
  std::ostringstream csv("user,item,time\n", std::ios::ate);
  for (size_t row = 0; row < users.size(); ++row) {
    csv << users[row] << ',' << items[row] << ',' << 1'700'000'000 + row * 600 << '\n';
  }
  write(csv.str());
  ASSERT_EQ(run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_train",
                          "log --out typed --epochs 2 --set dim=16 --device cpu --threads 1"),
            0)
      << err;
  train(frame(), options).save(folder / "saved");
  EXPECT_TRUE(contents(folder / "saved/model.safetensors") ==
              contents(folder / "typed/model.safetensors"));
}

TEST_F(Api, ReadsSeveralFilesAsOneLog) {
  const Sequences log = read_sequences({write("user,item,time\nann,tea,1700000002\n", "a"),
                                        write("user,item,time\nann,mug,1700000001\n", "b")});
  EXPECT_THAT(log.user_ids, ElementsAre("ann"));
  EXPECT_THAT(log.offsets, ElementsAre(0, 2));
  EXPECT_EQ(log.item_ids.at(log.items.at(0)), "mug");
  EXPECT_THAT(log.times, ElementsAre(1'700'000'001'000'000, 1'700'000'002'000'000));
}

TEST_F(Api, RefusesColumnsOfUnequalLength) {
  items.pop_back();
  EXPECT_THAT([&] { frame(); }, ThrowsMessage<UsageError>(HasSubstr("'item' has 399 values")));
}

// The nth question stops it, so the stops fall into reading, graphs, steps and scoring in turn.
TEST_F(Api, ATrainingThatIsStoppedAnywhereResumesToTheSameModel) {
  options.out = folder / "whole";
  int questions = 0;
  train_to_folder(frame(), options, {.should_stop = [&] { return ++questions < 0; }});
  ASSERT_GT(questions, 20);

  options.resume = true;
  for (int nth = 1; nth < questions; nth += 1 + nth / 2) {
    options.out = folder / std::to_string(nth);
    int asked = 0;
    try {
      train_to_folder(frame(), options, {.should_stop = [&] { return ++asked >= nth; }});
      EXPECT_GT(nth, questions / 2) << "it did not stop";  // the number depends on the clock
    } catch (const Stopped&) {
      EXPECT_FALSE(train_to_folder(frame(), options).had_finished);
    }
    EXPECT_TRUE(contents(options.out / "model.safetensors") ==
                contents(folder / "whole/model.safetensors"))
        << nth;
  }
}

TEST_F(Api, ThreadsShareAModel) {
  options.hardware.threads = 2;
  const TrainedModel model = train(frame(), options);
  const auto best_of_all = [model] {
    std::vector<Recommendation> best;
    model.recommend_all({.k = 1},
                        [&](auto&, const Answer& next) { best.push_back(next.items[0]); });
    return best;
  };
  auto other = std::async(std::launch::async, best_of_all);
  std::vector<Recommendation> one_by_one;
  for (const std::string& user : model.user_ids()) {
    one_by_one.push_back(model.recommend({.user = user}).items[0]);
  }
  EXPECT_EQ(best_of_all(), one_by_one);
  EXPECT_EQ(other.get(), one_by_one);
}

TEST_F(Api, MessagesNameOptionsAsTheCallerSpellsThem) {
  options.reading.ties = "`ties` --ties";
  const auto run = [&] { train(frame(), options); };
  EXPECT_THAT(run, ThrowsMessage<UsageError>(HasSubstr("`ties` cannot take '`ties` --ties'")));
  spell_options_with(
      [](std::string_view option, std::string_view) { return "/" + std::string(option); });
  EXPECT_THAT(run, ThrowsMessage<UsageError>(HasSubstr("/ties cannot take '`ties` --ties'")));
  spell_options_with(nullptr);
}

TEST_F(Api, AReportNamesAMissingNumber) {
  const Report report{R"({"test": {"full": {"hr@10": 0.25}}})"};
  EXPECT_EQ(report.at("test/full/hr@10"), 0.25);
  EXPECT_THAT([&] { report.at("test/full"); }, ThrowsMessage<UsageError>(HasSubstr("test/full")));
}

}  // namespace
}  // namespace hyperclr
