// Training on a GPU, and the comparison with the CPU that comes before it.
#include <cmath>

#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "model/train/device_choice.h"
#include "model/train/learner.h"
#include "model/train/trainer.h"
#include "tests/model/as_reference.h"
#include "tests/model/fixtures.h"
#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

struct Trace {
  std::vector<float> losses;
  Model model;
  GraphShape graph;
};

// A snapshot after each epoch makes the table program replay too.
Trace train_epochs(Device& device, int epochs, const std::string& assignments = {}) {
  const Settings settings = small_settings(assignments);
  Learner learner(device, settings, odd_histories(), kOddItems,
                  lively_weights(settings, kOddItems));
  Trace trace;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    for (int32_t left = learner.start_epoch(); left > 0; --left) {
      learner.step();
      trace.losses.push_back(learner.take_loss());
    }
    trace.model = learner.snapshot();
  }
  trace.graph = learner.step_program().graph_shape();
  return trace;
}

// Where a gradient is nearly zero, as for the keys' bias, Adam takes real steps on rounding alone.
void expect_nearly_all_close(const std::vector<float>& actual, const std::vector<float>& expected) {
  size_t apart = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    apart += std::abs(actual.at(i) - expected[i]) < 2e-5F ? 0 : 1;
  }
  EXPECT_LT(apart, expected.size() / 100);
}

void expect_same_within_rounding(const Trace& actual, const Trace& expected) {
  EXPECT_THAT(actual.losses, Pointwise(FloatNear(2e-4F), expected.losses));
  expect_nearly_all_close(actual.model.weights, expected.model.weights);
  for (const auto& [name, table] : expected.model.tables) {
    expect_nearly_all_close(actual.model.tables.at(name).values, table.values);
  }
}

using Gpu = OnDevice;

TEST_P(Gpu, TrainsAsTheCpuDoes) {
  expect_same_within_rounding(train_epochs(*device, 2), train_epochs(*open_cpu(1), 2));
}

// The gradients of each step of an epoch, at weights that stay as they are.
std::vector<reference::Weights> gradients_of_large_batches(Device& device) {
  constexpr int32_t kItems = 700;
  const Log log = synthesize({.users = 60, .items = kItems, .events = 1900});
  const Settings settings = small_settings("dim=64 max_len=100 batch_tokens=700 lr=0");
  const std::vector<float> weights = lively_weights(settings, kItems);
  std::vector<reference::Weights> gradients;
  WatchedDevice watched(device);
  watched.before<AdamUpdate>([&](const AdamUpdate& op) {
    gradients.push_back(
        named(download(device, op.gradients.data, weights.size()), settings, kItems));
  });
  Learner learner(watched, settings, log.histories, kItems, weights);
  for (int32_t left = learner.start_epoch(); left > 0; --left) learner.step();
  return gradients;
}

TEST_P(Gpu, GivesTheGradientsOfTheCpuOnBatchesOfManyTiles) {
  const auto actual = gradients_of_large_batches(*device);
  const auto expected = gradients_of_large_batches(*open_cpu(1));
  ASSERT_GT(expected.size(), 1);
  const auto length = [](const Dense& x) { return std::sqrt(sum(x * x)); };
  for (size_t step = 0; step < expected.size(); ++step) {
    for (const auto& [name, gradient] : expected[step]) {
      EXPECT_LT(length(actual.at(step).at(name) - gradient), 2e-4 * length(gradient))
          << name << " in step " << step;
    }
  }
}

TEST_P(Gpu, TrainsAsTheCpuDoesThroughCusparse) {
  WatchedDevice watched(*device, WatchedDevice::Launches::replayed);
  int library_calls = 0;
  watched.before<LibrarySegmentSum>([&](const auto&) { ++library_calls; });
  expect_same_within_rounding(train_epochs(watched, 2, "hypergraph.kernel=cusparse"),
                              train_epochs(*open_cpu(1), 2));
  EXPECT_GT(library_calls, 0);
}

Trace expect_replays_equal_direct_launches(Device& device, const std::string& assignments) {
  WatchedDevice direct(device);
  const Trace expected = train_epochs(direct, 2, assignments);
  EXPECT_EQ(expected.graph.nodes, 0);
  Trace replayed = train_epochs(device, 2, assignments);
  EXPECT_GT(replayed.graph.nodes, 0);
  EXPECT_EQ(replayed.losses, expected.losses);
  EXPECT_TRUE(encode_model(replayed.model) == encode_model(expected.model));
  return replayed;
}

TEST_P(Gpu, ReplaysEqualDirectLaunchesAcrossEpochs) {
  expect_replays_equal_direct_launches(*device, "precision=fp32");
}

TEST_P(Gpu, ReplaysEqualDirectLaunchesInBf16AndStayNearFp32) {
  const Trace narrow = expect_replays_equal_direct_launches(*device, "precision=bf16");
  const Trace wide = train_epochs(*open_cpu(1), 2, "precision=fp32");
  EXPECT_THAT(narrow.losses, Pointwise(FloatNear(0.05F), wide.losses));
  EXPECT_THAT(narrow.losses, testing::Not(Pointwise(FloatNear(2e-4F), wide.losses)));
}

TEST_P(Gpu, AWarmStepAllocatesNothingAndLaunchesNoOpOfItsOwn) {
  WatchedDevice watched(*device, WatchedDevice::Launches::replayed);
  const int64_t at_start = WatchedDevice::allocations();
  Learner learner(watched, small_settings(), odd_histories(), kOddItems);
  learner.start_epoch();
  learner.step();
  learner.step();  // is captured
  const int64_t allocations = WatchedDevice::allocations();
  ASSERT_GT(allocations, at_start);
  const int64_t launches = watched.ops_launched();
  for (int32_t left = learner.start_epoch(); left > 0; --left) learner.step();
  EXPECT_GT(learner.take_loss(), 0);
  EXPECT_EQ(WatchedDevice::allocations(), allocations);
  EXPECT_EQ(watched.ops_launched(), launches);
}

Outcome train_tiny(Device& device) {
  return train(device, synthesize({.users = 12, .items = 30, .events = 80}),
               settings_with("dim=16 max_len=8 batch_tokens=32 epochs=2 precision=fp32"), true);
}

TEST_P(Gpu, AWholeRunGivesTheScoresOfTheCpu) {
  const Outcome actual = train_tiny(*device);
  const Outcome expected = train_tiny(*open_cpu(1));
  EXPECT_TRUE(actual.refitted);
  ASSERT_EQ(actual.epochs.size(), 2);
  EXPECT_NEAR(actual.epochs[1].loss, expected.epochs[1].loss, 1e-3);
  if (!actual.scores || !expected.scores) FAIL() << actual.failure << expected.failure;
  EXPECT_NEAR(actual.scores->test.full.mrr(), expected.scores->test.full.mrr(), 0.005);
  EXPECT_NEAR(actual.scores->test.shortlist.mrr(), expected.scores->test.shortlist.mrr(), 0.005);
}

TEST_P(Gpu, AWrongKernelStopsARunBeforeItsFirstStep) {
  WatchedDevice spoiled(*device);
  int updates = 0;
  spoiled.after<Gate>([&](const Gate& op) { spoiled.nudge(op.q.data, 0.01F); });
  spoiled.after<AdamUpdate>([&](const auto&) { ++updates; });
  EXPECT_THAT(failure_of([&] { train_tiny(spoiled); }), HasSubstr("in the op \"gate\""));
  EXPECT_EQ(updates, 0);
}

// Wide, narrow and deep networks, and settings that make gradients huge, tiny or truly zero.
void expect_no_false_alarm(Device& tested) {
  for (const char* assignments :
       {"", "dim=16 heads=16", "dim=24 heads=3", "dim=136 heads=1", "dim=512 heads=1 layers=1",
        "dim=512 heads=512 layers=1 gat.layers=0 gate=false",
        "dim=32 layers=8 gat.layers=16 hypergraph.layers=16", "dim=16 hypergraph.layers=0",
        "dim=16 gat.fanout=256 loss.targets=16", "dim=16 hypergraph.kernel=cusparse",
        "dim=16 dropout=0.99 attention_dropout=0.99 time_dropout=1", "loss.scale=1000 lr=1000",
        "contrast.weight=1000 contrast.temperature=0.001", "dim=16 contrast.temperature=1000",
        "contrast.weight=1000 gat.fanout=1", "contrast.weight=1000 graph.max_neighbours=1"}) {
    EXPECT_NO_THROW(compare_devices(*open_cpu(2), tested, settings_with(assignments)))
        << assignments;
  }
}

TEST_P(Gpu, PassesTheComparisonWithTheCpu) { expect_no_false_alarm(*device); }

TEST_P(Gpu, PassesTheComparisonWithTheCpuInBf16) {
  for (const std::string more : {"", "dim=136 layers=1", "dim=16 loss.scale=1000 lr=1000"}) {
    EXPECT_NO_THROW(
        compare_devices(*open_trusted_cpu(2), *device, settings_with("precision=bf16 " + more)))
        << more;
  }
}

TEST_P(Gpu, PassesTheComparisonWithTheCpuOnThePapersPreset) {
  for (const char* assignments : {"dim=32 precision=fp32", "dim=32 precision=bf16"}) {
    EXPECT_NO_THROW(compare_devices(*open_trusted_cpu(2), *device,
                                    settings_with(assignments, "hyperclr-paper")));
  }
}

INSTANTIATE_TEST_SUITE_P(, Gpu, testing::Values("cuda"), OnDevice::name);

TEST(Comparison, PassesBetweenInstructionSets) {
  expect_no_false_alarm(*open_cpu(2, cpu_instruction_sets().back()));
}

// The comparison's verdict on a device whose Op gets one number slightly wrong.
template <class Op, class Output>
std::string verdict_on_spoiled(Output output, float error = 0.01F) {
  const auto cpu = open_cpu(1);
  WatchedDevice spoiled(*cpu);
  spoiled.after<Op>([&](const Op& op) { spoiled.nudge(output(op), error); });
  return failure_of([&] { compare_devices(*open_cpu(1), spoiled, settings_with("dim=16")); });
}

TEST(Comparison, NamesTheWrongOp) {
  const auto y = [](const auto& op) { return op.y.data; };
  EXPECT_THAT(verdict_on_spoiled<Attention>(y), HasSubstr("\"attention\"; use --device cpu"));
  EXPECT_THAT(verdict_on_spoiled<GraphAttention>(y), HasSubstr("\"graph attention\""));
  EXPECT_THAT(verdict_on_spoiled<LayerNorm>(y, NAN), HasSubstr("\"layer norm\""));
  EXPECT_THAT(verdict_on_spoiled<AttentionGradients>([](auto& op) { return op.dqkv.data; }),
              HasSubstr("\"attention backward\""));
  EXPECT_THAT(verdict_on_spoiled<LogSumExp>([](auto& op) { return op.dqueries.matrix.data; }),
              HasSubstr("\"sampled cross-entropy\""));
  EXPECT_THAT(verdict_on_spoiled<AdamUpdate>([](auto& op) { return op.state.weights.data; }),
              HasSubstr("\"adam\""));
  EXPECT_THAT(verdict_on_spoiled<FinalScores>([](auto& op) { return op.scores.data; }),
              HasSubstr("\"score items\""));
}

// A sum within rounding of 0 may be positive on one device only.
TEST(Comparison, ExcusesTheSlopeOfARelu) {
  const auto cpu = open_cpu(1);
  WatchedDevice other(*cpu);
  int flips = 0;
  other.after<Affine>([&](const Affine& op) {
    if (op.activation.function != Activation::kRelu || !op.activation.slopes) return;
    *op.activation.slopes.data = 1 - *op.activation.slopes.data;
    ++flips;
  });
  EXPECT_NO_THROW(compare_devices(*open_cpu(1), other, settings_with("dim=16", "caser")));
  EXPECT_GT(flips, 0);
}

// Deep in the backward pass gradients are tiny, and a bound for noise could hide all of them.
TEST(Comparison, SeesAWrongScaleInSmallGradients) {
  const auto cpu = open_cpu(1);
  WatchedDevice spoiled(*cpu);
  spoiled.after<GraphAttentionByDestination>([](const GraphAttentionByDestination& op) {
    for (int32_t r = 0; r < op.rows.size(); ++r) {
      for (float& value : std::span(op.dscores[r], op.dscores.width)) value *= 1.02F;
    }
  });
  EXPECT_THAT(failure_of([&] { compare_devices(*open_cpu(1), spoiled, {}); }),
              HasSubstr("\"graph attention backward\""));
}

}  // namespace
}  // namespace hyperclr::model_tests
