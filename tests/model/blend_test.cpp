// The blend: its signals, its tables and the choice of its weights.
#include "tests/reference/blend.h"

#include <bit>
#include <cmath>

#include "model/data/read/synth.h"
#include "model/rank/choice_model.h"
#include "model/rank/signals.h"
#include "model/run/model_file.h"
#include "model/train/learner.h"
#include "model/train/trainer.h"
#include "tests/model/fixtures.h"
#include "tests/reference/item_graphs.h"

namespace hyperclr::model_tests {
namespace {

using Numbers = std::array<float, Signals::kCount>;

class Blended : public OnDevice {
 protected:
  std::vector<float> scores(const Model& model, Query query) {
    std::vector<float> row;
    Scorer({*device, model}, log, {&query, 1}, Scorer::Task{.ranks = false})
        .for_each_query([&](size_t, auto all) { row.assign(all.begin(), all.end()); });
    return row;
  }

  std::vector<reference::Timed> timed_lists() const {
    std::vector<reference::Timed> users;
    for (auto time = log.times.begin(); const Integers& list : lists_of(log)) {
      users.push_back({list, std::vector<double>(time, time + std::ssize(list))});
      time += std::ssize(list);
    }
    return users;
  }

  const Histories log = odd_histories();
  const Settings settings = small_settings(
      "filter_seen=false prior.weight=0 loss.scale=3 graph.window=3 graph.max_neighbours=4");
};

TEST_P(Blended, TuningAndScoringBothSeeTheReferencesSignals) {
  const Model plain =
      Learner(*device, settings, log, kOddItems, lively_weights(settings, kOddItems)).snapshot();
  Signals signals(log, *plain.prior, 3);
  Numbers weights;
  for (int k = 0; k < Signals::kCount; ++k)
    weights[k] = Random(1, Draw::synth).uniform(k) / 2 - 0.2F;
  Model blended = plain;
  blended.blend = signals.tabulate(std::bit_cast<Signals::Row>(weights));

  const Lists lists = lists_of(log);
  const auto timed = timed_lists();
  const Dense links = reference::strongest(reference::prior(kOddItems, lists, 3), 4);
  for (int32_t user = 0; user < log.users(); ++user) {
    if (lists[user].empty()) continue;
    const Query query{user, log.offsets[user + 1]};
    const std::vector<float> before = scores(plain, query);
    std::vector<Recommendation> all;
    select_best(before, kOddItems, all);
    std::vector<double> logits(before.begin(), before.end());
    for (double& logit : logits) logit = std::log(logit / all.front().score);
    const Dense wanted = reference::blend_signals(timed, 3, links, timed[user], logits.data());

    const int64_t first = log.offsets[user];
    const auto rows = signals.describe(recent_part(log, first, query.end), all);
    const std::vector<float> after = scores(blended, query);
    std::vector<double> shifts;  // a softmax moves every logit by the same amount
    for (int place = 0; place < kOddItems; ++place) {
      const int32_t item = all[place].item;
      double& shift = shifts.emplace_back(std::log(after[item]));
      for (int k = 0; k < Signals::kCount; ++k) {
        ASSERT_NEAR(std::bit_cast<Numbers>(rows[place])[k], wanted[item][k], 1e-4) << k;
        shift -= weights[k] * wanted[item][k];
      }
      EXPECT_NEAR(shift, shifts.front(), 1e-3) << user << " " << item;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Blended, testing::Values("cpu", "cuda"), OnDevice::name);

// Two options, with signals (1, 7) and (0, 7). The first is chosen 30 times in 40.
Choices three_to_one() {
  Choices choices(2);
  for (int list = 0; list < 40; ++list) choices.add(std::array{1.F, 7.F, 0.F, 7.F}, list / 30);
  return choices;
}

TEST(Choices, FindsTheLogOddsAndLeavesAConstantSignalAlone) {
  for (const float start : {0.F, -8.F}) {
    EXPECT_THAT(three_to_one().fit({start, 0.5F}, 0),
                testing::ElementsAre(testing::FloatNear(std::log(3.F), 5e-3F), 0.5F));
  }
  EXPECT_THAT(Choices(2).fit({1, 2}, 25), testing::ElementsAre(1, 2));
}

TEST(Choices, CautionPullsTowardsTheStart) {
  // The signal's variance is 1/4, so the optimum has 30 - 40 σ(w) = 100 / 4 × (w - 0.2).
  const double w = three_to_one().fit({0.2F, 0}, 100)[0];
  EXPECT_NEAR(30 - 40 / (1 + std::exp(-w)), 25 * (w - 0.2), 0.02);
}

class BlendedRun : public testing::Test {
 protected:
  Outcome run(const std::string& assignments, bool refit = false) const {
    return train(*open_cpu(1), log, settings_with("dim=16 epochs=2 prior.weight=0 " + assignments),
                 refit);
  }

  const Log log = synthesize({.users = 400, .items = 200, .events = 4000});
};

TEST_F(BlendedRun, GainsOnEventsThatDidNotChooseIt) {
  const Outcome with = run("");
  const Outcome without = run("blend=false");
  if (!with.scores || !without.scores) FAIL() << with.failure << without.failure;
  EXPECT_EQ(with.model.weights, without.model.weights);
  EXPECT_TRUE(without.model.blend.by_item.empty());
  EXPECT_GT(with.scores->test.full.ndcg(10), 1.1 * without.scores->test.full.ndcg(10));
}

TEST_F(BlendedRun, FollowsTheRefitsGraphAndIsSaved) {
  const Model model = run("", true).model;
  EXPECT_GT(model.blend.newest.size(), run("").model.blend.newest.size());
  EXPECT_EQ(model.blend.newest.size(), model.prior->columns.size());
  const Model read = decode_model(encode_model(model), model.settings, {model.items, model.users});
  for (const auto array : {&BlendTables::by_item, &BlendTables::newest, &BlendTables::older,
                           &BlendTables::repeats, &BlendTables::together, &BlendTables::moment}) {
    EXPECT_THAT(read.blend.*array,
                testing::AllOf(testing::Not(testing::IsEmpty()), model.blend.*array));
  }
}

}  // namespace
}  // namespace hyperclr::model_tests
