// Nothing that a model is asked to predict may reach its prediction.
#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "model/train/item_sources.h"
#include "model/train/learner.h"
#include "model/train/trainer.h"
#include "tests/model/every_model.h"
#include "tests/model/expectations.h"
#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

constexpr int64_t kHour = 3'600'000'000;

Histories with_other_item(Histories log, int32_t event) {
  log.items[event] = kOddItems - 1;
  return log;
}

Histories delayed_from(Histories log, int32_t event) {
  for (; event < std::ssize(log.times); ++event) log.times[event] += 100'000 * kHour;
  return log;
}

class NoLeak : public OnDeviceWithModel {
 protected:
  // The encoding of each of the first user's first events, in a training step on fixed graphs.
  std::vector<std::vector<float>> training_states(const Histories& events) {
    const int64_t limit = events.offsets[1];
    const std::vector<Window> windows{{0, 0, 0, settings.max_len, limit}};
    const DeviceGraphs graphs(*device, build_graphs(log, kOddItems, settings));
    DeviceLog source(*device, events, windows.size(), {settings.max_len, 1});
    source.start_pass(windows);

    std::vector<std::vector<float>> states;
    WatchedDevice watched(*device);
    watched.before<LogSumExp>([&](const LogSumExp& op) {
      if (op.logits.candidate_rows.capacity != kOddItems) return;  // a contrast
      for (int32_t token = 0; token < settings.max_len; ++token) {
        states.push_back(download(*device, op.logits.queries[token], op.logits.queries.width));
      }
    });
    const Optimizer optimizer(*device, weights, {});
    Arena arena(watched.memory());
    Program program(watched);
    Tape tape(program, arena, optimizer.state());
    AllItems items(load_batch(tape, source.source(), {3, 0.3F}), settings, graphs);
    make_network(settings, {kOddItems, log.users()})->loss(items, graphs);
    program.run();
    return states;
  }

  const Settings settings = small_model(model().name, "time_dropout=0 loss=softmax");
  const bool reads_times = reads(model(), "time") || model().needs.periods;
  const Histories log = odd_histories();
  const std::vector<float> weights = lively_weights(settings, kOddItems, log.users());
};

TEST_P(NoLeak, ALaterInputChangesNoEarlierState) {
  if (!reads(model(), "loss.targets")) GTEST_SKIP() << "it has no state for each event";
  const auto before = training_states(log);
  ASSERT_EQ(std::ssize(before), settings.max_len);
  for (const int32_t event : {1, 3, 5}) {
    const auto first_change = [&](const Histories& changed) {
      return std::ranges::mismatch(before, training_states(changed)).in1 - before.begin();
    };
    EXPECT_EQ(first_change(with_other_item(log, event)), event);
    EXPECT_EQ(first_change(delayed_from(log, event)), reads_times ? event : settings.max_len.value);
  }
}

TEST_P(NoLeak, NeitherATargetNorItsTimeIsAnInput) {
  const Model trained = Learner(*device, settings, log, kOddItems, weights).snapshot();
  const Query query{0, 9};
  const auto scores = [&](const Histories& events) {
    return scores_of(*device, trained, events, query);
  };
  const std::vector<float> before = scores(log);
  EXPECT_EQ(scores(with_other_item(log, query.end)), before);
  EXPECT_EQ(scores(delayed_from(log, query.end)), before);
  EXPECT_NE(scores(with_other_item(log, query.end - 1)), before);
  EXPECT_EQ(scores(delayed_from(log, query.end - 1)) != before, reads_times);
}

INSTANTIATE_TEST_SUITE_P(, NoLeak, every_model_on("cpu", "cuda"), OnDeviceWithModel::name);

class HeldOutEvents : public OnDeviceWithModel {
 protected:
  // Passes each user's target on to the next user, makes one of them another item, and moves the
  // test events in time.
  Log with_swapped(std::vector<Query> Split::* targets) const {
    Log swapped = log;
    const Split split = split_last(log.histories);
    const std::vector<Query>& queries = split.*targets;
    for (size_t q = 0; q < queries.size(); ++q) {
      swapped.histories.items[queries[(q + 1) % queries.size()].end] =
          log.histories.items[queries[q].end];
      swapped.histories.times[split.test[q].end] += kHour;
    }
    int32_t& item = swapped.histories.items[queries[0].end];
    item = item == 0 ? 1 : 0;
    return swapped;
  }

  Model trained(const Log& events, const std::string& assignments, bool refit) const {
    Settings settings = model().preset;
    assign_if_read(settings, "dim=16 " + assignments);
    return train(*device, events, settings, refit).model;
  }
  static bool same(const Model& a, const Model& b) { return encode_model(a) == encode_model(b); }

  const Log log = synthesize({.users = 80, .items = 60, .events = 800});
};

TEST_P(HeldOutEvents, TestEventsChangeNoByteOfTheScoredModel) {
  EXPECT_TRUE(same(trained(log, "epochs=4", false),
                   trained(with_swapped(&Split::test), "epochs=4", false)));
}

TEST_P(HeldOutEvents, ValidationEventsOnlyChoose) {
  const std::string no_choice =
      std::string("epochs=1 filter_seen=true") + (model().needs.ranker ? " blend=false" : "");
  EXPECT_TRUE(
      same(trained(log, no_choice, false), trained(with_swapped(&Split::valid), no_choice, false)));
}

TEST_P(HeldOutEvents, TheRefitLearnsThem) {
  const Model before = trained(log, "epochs=1", true);
  const Model after = trained(with_swapped(&Split::test), "epochs=1", true);
  EXPECT_TRUE(model().needs.steps ? before.weights != after.weights : !same(before, after));
}

INSTANTIATE_TEST_SUITE_P(, HeldOutEvents, every_model_on("cpu"), OnDeviceWithModel::name);

}  // namespace
}  // namespace hyperclr::model_tests
