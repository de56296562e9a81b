// A GPU's graphs: their branches and chains, and what a run keeps on the device.
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/train/learner.h"
#include "model/train/profile.h"
#include "tests/model/every_model.h"
#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

using testing::Each;
using testing::FieldsAre;

class Graph : public OnDevice {
 protected:
  static constexpr int32_t kRows = 40;
  static constexpr int32_t kWidth = 8;

  // The array of that number. All start as ones.
  Out array(int number) {
    if (!memory_) memory_.emplace(*device, std::vector<float>(size_t{8} * kRows * kWidth, 1));
    return Out{memory_->data(), kWidth}.from_row(int64_t{number} * kRows);
  }
  std::vector<float> values(int number) {
    return download(*device, array(number).data, size_t{kRows} * kWidth);
  }

  // As half so many rows of twice the width, an array's rows are no longer each other's own.
  void twice(int from, int to, int32_t fold = 1) {
    const int32_t width = fold * kWidth;
    device->run(only({{kRows / fold}, {array(from).data, width}, {{array(to).data, width}}, 2}));
  }

  GraphShape replayed(const std::function<void()>& launches) {
    array(0);
    const Replay replay = device->capture(launches);
    device->profiled(replay.run);
    return replay.shape;
  }

 private:
  std::optional<Buffer<float>> memory_;
};

TEST_P(Graph, RunsOpsThatOnlyShareTheirInputSideBySide) {
  const GraphShape shape = replayed([&] {
    twice(0, 1);
    twice(0, 2);
    device->zero(array(3).data, sizeof(float) * kRows * kWidth);
  });
  EXPECT_THAT(shape, FieldsAre(3, 1));
  EXPECT_THAT(values(2), Each(2));
  EXPECT_THAT(values(3), Each(0));
}

TEST_P(Graph, ChainsOpsThatPassEachRowOn) {
  const GraphShape shape = replayed([&] {
    for (int link = 0; link < 13; ++link) twice(link % 2, 1 - link % 2);
  });
  EXPECT_THAT(shape, FieldsAre(2, 2)) << "a chain has twelve links";
  EXPECT_THAT(values(1), Each(1 << 13));
}

TEST_P(Graph, WaitsForOtherRowsToBeWrittenAndToBeRead) {
  const GraphShape shape = replayed([&] {
    twice(0, 1);
    twice(1, 2, 2);
    twice(2, 3, 2);
    twice(4, 1);
  });
  EXPECT_THAT(shape, FieldsAre(3, 3));
  EXPECT_THAT(values(3), Each(8));
}

TEST_P(Graph, PassesNothingAcrossAFence) {
  const GraphShape shape = replayed([&] {
    twice(0, 1);
    twice(0, 2);
    device->fence();
    twice(3, 4);
  });
  EXPECT_THAT(shape, FieldsAre(3, 2));
}

// The shape follows from the settings, as long as the batch is small enough to sort by counting.
TEST_P(Graph, OfTheDefaultStepIsShortAndMostlyOnTensorCores) {
  const Log log = synthesize({.users = 60, .items = 200, .events = 500});
  const Settings settings = settings_with("batch_tokens=64 negatives=64");
  const StepProfile profile =
      profile_steps(*device, log, split_last(log.histories), settings, 1, true, [](auto) {});
  EXPECT_LE(profile.graph.nodes, 110);
  EXPECT_LE(profile.graph.longest_path, 40);
  EXPECT_GT(profile.graph.longest_path, 10);
  EXPECT_EQ(profile.tensor_core_share > 0.95, device->has_bf16());
}

TEST_P(Graph, IsCapturedInTheFirstEpochsAndNeverAgain) {
  WatchedDevice watched(*device, WatchedDevice::Launches::replayed);
  std::vector<int64_t> launched;
  train(watched, synthesize({.users = 12, .items = 30, .events = 80}),
        settings_with("dim=16 max_len=8 batch_tokens=32 epochs=4 patience=4"), false,
        {.epoch_done = [&](const EpochReport&) { launched.push_back(watched.ops_launched()); }});
  ASSERT_EQ(launched.size(), 4);
  EXPECT_LE(launched[3] - launched[2], 2) << "only packing the items, and keeping the weights";
}

INSTANTIATE_TEST_SUITE_P(, Graph, testing::Values("cuda"), OnDevice::name);

TEST(Traffic, OfAnEpochFollowsTheUsersAndNotTheModel) {
  const Log log = synthesize({.users = 2000, .items = 1000, .events = 16'000});
  const Split split = split_last(log.histories);
  const auto bytes = [&](const char* assignments) {
    return bytes_an_epoch(
        log, split, choose_settings(settings_with(assignments), shape_of(log.histories, split)));
  };
  EXPECT_EQ(bytes("dim=16"), bytes("dim=128"));
  EXPECT_GT(bytes("dim=16"), 2000 * sizeof(Window));
  EXPECT_LT(bytes("dim=16"), 2000 * 85);
}

using Branches = OnDeviceWithModel;

// The emulated GPU runs each replay's branches in another order.
TEST_P(Branches, ChangeNoBitOfAnyModel) {
  const auto trained = [&](const std::string& assignments) {
    const Settings settings = small_model(model().name, assignments);
    const Histories& log = odd_histories();
    Learner learner(*device, settings, log, kOddItems,
                    lively_weights(settings, kOddItems, log.users()));
    for (int epoch = 1; epoch <= 2; ++epoch) {
      for (int32_t left = learner.start_epoch(epoch); left > 0; --left) learner.step();
    }
    return learner.weights();
  };
  const std::string step = model().brisk ? "negatives=8 sampled.refreshes=2 " : "";
  EXPECT_TRUE(trained(step + "precision=bf16") == trained(step + "precision=bf16 cuda.graph=false"))
      << "a replay differs from direct launches";
}

INSTANTIATE_TEST_SUITE_P(, Branches, every_model_on("cuda"), OnDeviceWithModel::name);

}  // namespace
}  // namespace hyperclr::model_tests
