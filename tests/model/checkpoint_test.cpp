// Training from any checkpoint ends as the unbroken run did.
#include "model/run/checkpoint.h"

#include <unistd.h>

#include <cmath>
#include <fstream>
#include <set>

#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "tests/model/fixtures.h"

namespace hyperclr::model_tests {
namespace {

class Checkpoints : public OnDevice {
 protected:
  // The states that a run passes through, each as it comes back from a file.
  std::vector<TrainingState> run_unbroken(Device& trainer, const std::string& assignments = {}) {
    const std::string file = testing::TempDir() + "hyperclr-checkpoint-" + std::to_string(getpid());
    std::vector<TrainingState> states;
    const auto keep = [&](const TrainingState& state) {
      std::ofstream out(file, std::ios::binary);
      write_checkpoint(out, {}, state);
      out.close();
      states.push_back(read_checkpoint(file).state);
      std::filesystem::remove(file);
    };
    const Settings settings = settings_with(
        "dim=16 layers=1 gat.layers=1 max_len=8 batch_tokens=24 lr=0.03 patience=1 epochs=" +
        std::string(device->is_gpu() ? "2 " : "30 ") + assignments);
    whole = train(trainer, log, split, {settings}, true,
                  {.wants_checkpoint = [] { return true; }, .checkpoint = keep});
    return states;
  }

  void expect_each_to_resume(const std::vector<TrainingState>& states);

  static double test_mrr(const Outcome& outcome) {
    return outcome.scores ? outcome.scores->test.full.mrr() : NAN;
  }

  Log log = synthesize({.users = 12, .items = 30, .events = 90});
  Split split = split_last(log.histories);
  Outcome whole;
};

void Checkpoints::expect_each_to_resume(const std::vector<TrainingState>& states) {
  std::set<std::pair<bool, bool>> kinds;  // whether in the refit, and whether within a pass
  for (const TrainingState& state : states) {
    const bool new_kind = kinds.emplace(state.fitted, state.pass.steps > 0).second;
    if (device->is_gpu() && (!new_kind || state.pass.steps == 0)) continue;  // the emulator is slow
    const Outcome resumed = train(*device, log, split, state, true);
    SCOPED_TRACE(&state - states.data());
    ASSERT_TRUE(encode_model(resumed.model) == encode_model(whole.model));
    ASSERT_EQ(resumed.epochs.size(), whole.epochs.size());
    ASSERT_EQ(resumed.epochs.back().loss, whole.epochs.back().loss);
    ASSERT_EQ(test_mrr(resumed), test_mrr(whole));
  }
  EXPECT_EQ(kinds.size(), 4);
}

TEST_P(Checkpoints, EachLeadsToTheBytesOfTheUnbrokenRun) {
  expect_each_to_resume(run_unbroken(*device));
}

TEST_P(Checkpoints, SoDoThoseOfSampledSteps) {
  expect_each_to_resume(run_unbroken(*device, "negatives=4 gat.layers=2 sampled.refreshes=2"));
}

TEST_P(Checkpoints, SoDoThoseOfATimeSplit) {
  log = synthesize({.users = 20, .items = 30, .events = 160});
  Dataset data = hold_out({log}, {}, {SplitKind::time}, [](std::string_view) {}, nullptr);
  log = std::move(data.log);
  split = std::move(data.split);
  const std::vector<TrainingState> states = run_unbroken(*device, "negatives=4 epochs=2");
  std::set<std::pair<bool, bool>> passes;
  for (const TrainingState& state : states) {
    if (state.fitted && state.pass.steps > 0)
      passes.emplace(state.focused, state.caught_up.empty());
  }
  EXPECT_EQ(passes.size(), 3) << "the focus, the catch-up and the refit";
  expect_each_to_resume(states);
}

TEST_P(Checkpoints, MoveToAnotherDeviceAndBack) {
  const auto cpu = open_cpu(2, cpu_instruction_sets().back());
  TrainingState state = run_unbroken(*cpu).at(1);
  ASSERT_EQ(state.pass.steps, 1);
  const auto stop = [&](const TrainingState& reached) {
    if (reached.epochs.empty()) return;
    state = reached;
    throw std::runtime_error("stop");
  };
  const Observer observer{.wants_checkpoint = [] { return true; }, .checkpoint = stop};
  ASSERT_EQ(failure_of([&] { train(*device, log, split, state, true, observer); }), "stop");
  const Outcome moved = train(*cpu, log, split, state, true);
  EXPECT_TRUE(moved.refitted);
  EXPECT_EQ(moved.model.settings.precision, whole.model.settings.precision);
  for (const size_t epoch : {0, 1}) {
    EXPECT_NEAR(moved.epochs.at(epoch).loss, whole.epochs.at(epoch).loss, 5e-3);
  }
}

INSTANTIATE_TEST_SUITE_P(, Checkpoints, testing::Values("cpu", "cuda"), OnDevice::name);

}  // namespace
}  // namespace hyperclr::model_tests
