// train(): what it repeats, what it chooses and what it keeps when it breaks off.
#include <cmath>
#include <numeric>

#include "include/hyperclr/errors.h"
#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "model/train/graph_start.h"
#include "model/train/trainer.h"
#include "tests/model/fixtures.h"
#include "tests/model/watched_device.h"

namespace hyperclr::model_tests {
namespace {

using testing::HasSubstr;

bool same_bytes(const Model& a, const Model& b) { return encode_model(a) == encode_model(b); }

TEST(Seed, FixesEveryByteAtAnyNumberOfThreads) {
  // Large enough that each kernel has work to share out.
  const Log log = synthesize({.users = 600, .items = 1500, .events = 7000});
  const auto model = [&](int threads, const std::string& seed) {
    return train(*open_cpu(threads), log, settings_with("epochs=1 batch_tokens=1024 " + seed), true)
        .model;
  };
  const Model alone = model(1, "seed=5");
  EXPECT_TRUE(same_bytes(model(2, "seed=5"), alone));
  EXPECT_TRUE(same_bytes(model(3, "seed=5"), alone));
  EXPECT_FALSE(same_bytes(model(1, "seed=6"), alone));
}

class Training : public testing::Test {
 protected:
  Outcome run(const std::string& assignments, bool refit = false) const {
    return train(*cpu, log, settings_with("dim=16 precision=fp32 " + assignments), refit);
  }

  // Refits, on a device whose loss turns to NaN once `epochs` epochs have been validated.
  Outcome run_until_loss_fails(int32_t epochs, const std::string& assignments) const {
    int32_t finished = 0;
    WatchedDevice failing(*cpu);
    failing.after<AddMean>([&](const AddMean& op) {
      if (finished == epochs) failing.nudge(op.total, NAN);
    });
    return train(failing, log, settings_with("dim=16 precision=fp32 " + assignments), true,
                 {.epoch_done = [&](const EpochReport&) { ++finished; }});
  }

  double valid_ndcg(const Model& model) const {
    return quality({*cpu, model}, log.histories, split_last(log.histories).valid);
  }

  const Log log = synthesize({.users = 120, .items = 60, .events = 1200});
  const std::unique_ptr<Device> cpu = open_cpu(1);
};

TEST_F(Training, StopsWhenValidationStallsAndKeepsTheBestEpoch) {
  const Outcome outcome = run("patience=2 min_gain=0 blend=false");
  const auto best = std::ranges::max_element(outcome.epochs, {}, &EpochReport::valid_ndcg);
  EXPECT_EQ(outcome.best_epoch, best->epoch);
  EXPECT_EQ(std::ssize(outcome.epochs), outcome.best_epoch + 2);
  EXPECT_EQ(valid_ndcg(outcome.model), best->valid_ndcg);
  EXPECT_LT(outcome.epochs.back().loss, outcome.epochs.front().loss);
}

TEST_F(Training, StopsAtTheFirstEpochsThatGainTooLittle) {
  const Outcome outcome = run("patience=2 min_gain=0.1");
  const std::vector<EpochReport>& epochs = outcome.epochs;
  std::vector<double> best;
  best.reserve(epochs.size());
  for (const EpochReport& epoch : epochs) {
    best.push_back(std::max(epoch.valid_ndcg, best.empty() ? 0 : best.back()));
  }
  ASSERT_GE(best.size(), 3);
  for (size_t e = 2; e < best.size(); ++e) {
    EXPECT_EQ(best[e] > 1.2 * best[e - 2], e + 1 < best.size()) << e;
  }
  for (int32_t e = outcome.best_epoch; e <= std::ssize(epochs); ++e) {
    EXPECT_EQ(1.2 * epochs[e - 1].valid_ndcg >= best.back(), e == outcome.best_epoch) << e;
  }
  EXPECT_LT(epochs.size(), run("patience=2 min_gain=0").epochs.size());
}

TEST_F(Training, OnlyTheItemsLearnAtTheirPace) {
  const size_t table = log.item_ids.size() * 16;
  const auto moves = [&](const std::string& assignments) {
    const std::string one_step = " epochs=1 batch_tokens=2000 ema=0 ";
    const std::vector<float> start = run("lr=0" + one_step + assignments).model.weights;
    std::vector<float> moved = run("lr=0.001" + one_step + assignments).model.weights;
    for (size_t w = 0; w < moved.size(); ++w) moved[w] = std::abs(moved[w] - start[w]);
    return std::pair(std::ranges::max(std::span(moved).first(table)),
                     std::ranges::max(std::span(moved).subspan(table)));
  };
  // Adam's first step moves a weight by the learning rate. A hypergraph would add a late move.
  for (const std::string negatives : {"all", "30"}) {
    const auto [items, others] = moves("items.pace=4 hypergraph.layers=0 negatives=" + negatives);
    EXPECT_NEAR(items, 0.004, 1e-5) << negatives;
    EXPECT_NEAR(others, 0.001, 1e-5) << negatives;
  }
}

TEST(GraphStart, PutsLinkedItemsTogether) {
  // Two groups of four items, which no history joins.
  const Histories log = histories_of({{0, 1, 2, 3}, {3, 1, 0, 2}, {4, 5, 6, 7}, {7, 5, 4, 6}});
  Parameters parameters;
  parameters.add("items", 8, 64, normal());
  std::vector<float> rows = parameters.initial_values(1);
  add_graph_start(build_graphs(log, 8, small_settings()).ifdg, rows, 2);
  const auto dot = [&](ptrdiff_t a, ptrdiff_t b) {
    return std::inner_product(&rows[64 * a], &rows[64 * a] + 64, &rows[64 * b], 0.);
  };
  for (int a = 0; a < 8; ++a) {
    for (int b = 0; b < a; ++b) {
      const double cosine = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
      EXPECT_GT(a / 4 == b / 4 ? cosine : -cosine, 0.6) << a << ' ' << b;
    }
  }
}

TEST_F(Training, TimesEachPhaseOnce) {
  const Stopwatch watch;
  const PhaseClock::Seconds phases = run("epochs=2", true).seconds;
  const double whole = watch.seconds();
  double sum = 0;
  for (const auto& [phase, seconds] : phases) sum += seconds;
  EXPECT_LE(sum, whole);
  for (const char* phase : {"graphs", "steps", "validation", "ranker", "test", "refit"}) {
    EXPECT_GT(phases.at(phase), 0) << phase;
  }
}

TEST_F(Training, ReportsTheScoresOfTheModelBeforeItsRefit) {
  const Outcome scored = run("epochs=2");
  const Outcome refitted = run("epochs=2", true);
  if (!scored.scores || !refitted.scores) FAIL() << scored.failure << refitted.failure;
  EXPECT_EQ(refitted.scores->test.full.mrr(), scored.scores->test.full.mrr());
  EXPECT_TRUE(refitted.refitted && !scored.refitted);
  EXPECT_NE(refitted.model.weights, scored.model.weights);
}

TEST_F(Training, ConstantScoresEarnNothing) {
  Model model = run("epochs=1 blend=false filter_seen=off").model;
  std::ranges::fill(model.tables.at("candidates").values, 0.F);
  const Evaluation scores = evaluate({*cpu, model}, log, split_last(log.histories).test);
  EXPECT_NEAR(scores.full.mrr(), 1. / 60, 1e-12);
  EXPECT_EQ(scores.shortlist.hr(1), 0);
}

TEST_F(Training, AScoreThatIsNotFiniteIsAnError) {
  Model model = run("epochs=1").model;
  model.tables.at("candidates").values[40] = NAN;
  EXPECT_THROW(valid_ndcg(model), NotFinite);
}

TEST_F(Training, ALossThatIsNotFiniteLeavesTheLastGoodModel) {
  const Outcome outcome = run_until_loss_fails(2, "epochs=5");
  EXPECT_THAT(outcome.failure, HasSubstr("not finite in epoch 3"));
  EXPECT_FALSE(outcome.scores);
  EXPECT_TRUE(outcome.model.weights == run("epochs=2").model.weights);
}

TEST_F(Training, AFailedRefitLeavesTheScoredModel) {
  const Outcome outcome = run_until_loss_fails(2, "epochs=2 blend=false");
  EXPECT_THAT(outcome.failure, HasSubstr("not finite in refit"));
  EXPECT_TRUE(outcome.scores && !outcome.refitted);
  EXPECT_TRUE(same_bytes(outcome.model, run("epochs=2 blend=false").model));
}

TEST_F(Training, AFailureInTheFirstEpochLeavesNoModel) {
  EXPECT_THAT(failure_of<NotFinite>([&] { run_until_loss_fails(0, "epochs=2"); }),
              HasSubstr("No epoch gave a model"));
}

}  // namespace
}  // namespace hyperclr::model_tests
