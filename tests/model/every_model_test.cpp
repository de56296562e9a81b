// What holds for each model of the list, on each device.
#include "tests/model/every_model.h"

#include "model/evaluate/assessment.h"
#include "model/recommend/recommender.h"
#include "model/run/model_file.h"
#include "model/train/trainer.h"

namespace hyperclr::model_tests {
namespace {

// Users of four kinds each walk seven steps round their kind's ring of eight items.
Log ring_log(int users) {
  constexpr int kKinds = 4;
  constexpr int kRing = 8;
  Log log;
  Lists walks(users);
  for (int user = 0; user < users; ++user) {
    log.user_ids.push_back("user" + std::to_string(user));
    for (int step = 0; step < kRing - 1; ++step) {
      walks[user].push_back(user % kKinds * kRing + (user / kKinds + step) % kRing);
    }
  }
  for (int item = 0; item < kKinds * kRing; ++item) log.item_ids.push_back(std::to_string(item));
  log.histories = histories_of(walks);
  return log;
}

class EveryModel : public OnDeviceWithModel {
 protected:
  // Keeps a state from the middle of the second epoch, or failing that, the first.
  Outcome train_unbroken() {
    const auto keep = [&](const TrainingState& state) {
      const bool wanted = !state.fitted && state.pass.epoch == 2 && state.pass.steps > 0;
      if (!midway || (wanted && midway->pass.steps == 0)) midway = state;
    };
    // The emulator is slow.
    const std::string size = device->is_gpu() ? "epochs=2 lr=0.03" : "epochs=12 lr=0.02";
    const Settings settings = small_model(
        model().name, "layers=1 gat.layers=1 batch_tokens=44 dropout=0.1 patience=12 " + size);
    return train(*device, log, split, {settings}, false,
                 {.wants_checkpoint = [] { return true; }, .checkpoint = keep});
  }

  void expect_to_have_learnt(const Outcome& outcome, const Assessment& assessment) const {
    EXPECT_LT(outcome.epochs.back().loss, outcome.epochs.front().loss);
    // By chance, a target is among the first five for one user in five.
    EXPECT_LT(assessment.popularity.scores.full.hr(5), 0.3);
    EXPECT_GT(assessment.model.scores.full.hr(5), device->is_gpu() ? 0.3 : 0.9);
  }

  // A user's list for their test inputs holds their target at the rank that it was given.
  void expect_lists_as_ranked(const Model& saved, const std::vector<Rank>& ranks) {
    Log inputs = log;
    Lists histories = lists_of(log.histories);
    for (Integers& history : histories) history.pop_back();
    std::ranges::reverse(histories);
    std::ranges::reverse(inputs.user_ids);
    inputs.histories = histories_of(histories);

    hyperclr::Run run;
    run.log = log;
    run.model = saved;
    const Recommender recommender(
        std::move(run), [&] { return device->is_gpu() ? open_cuda() : open_cpu(1); }, {}, {});
    int32_t user = log.histories.users();
    recommender.recommend_each(inputs, {.k = 99}, [&](const std::string& id, const Answer& answer) {
      ASSERT_EQ(id, log.user_ids[--user]);
      const auto target =
          std::ranges::find(answer.items, log.histories.of(user).back(), &Recommendation::item);
      ASSERT_NE(target, answer.items.end());
      const auto as_good = [&](Recommendation other) { return other.score >= target->score; };
      EXPECT_EQ(std::ranges::count_if(answer.items, as_good), ranks[user].full) << id;
      EXPECT_FALSE(answer.new_user);
    });
    EXPECT_EQ(user, 0);
  }

  const Log log = ring_log(32);
  const Split split = split_last(log.histories);
  std::optional<TrainingState> midway;
};

TEST_P(EveryModel, LearnsResumesEvaluatesAndRecommends) {
  const Outcome whole = train_unbroken();
  if (!whole.scores || !midway) FAIL() << whole.failure;
  const std::string file = encode_model(whole.model);

  EXPECT_EQ(midway->optimizer.steps > 0, model().needs.steps);
  const Outcome resumed = train(*device, log, split, *midway, false);
  EXPECT_TRUE(encode_model(resumed.model) == file);
  EXPECT_EQ(resumed.epochs.back().loss, whole.epochs.back().loss);

  Model saved =
      decode_model(file, whole.model.settings, {whole.model.items, log.histories.users()});
  const EarlierRun run{log, split.record, false};
  saved.popularity = shares_of(run.learned_counts());
  const Assessment assessment = assess(*device, saved, run, held_out_test_set(run), std::array{5});
  EXPECT_EQ(assessment.model.scores.full.mrr(), whole.scores->test.full.mrr());
  if (model().needs.steps) expect_to_have_learnt(whole, assessment);
  expect_lists_as_ranked(saved, assessment.model.ranks);
}

INSTANTIATE_TEST_SUITE_P(, EveryModel, every_model_on("cpu", "cuda"), OnDeviceWithModel::name);

}  // namespace
}  // namespace hyperclr::model_tests
