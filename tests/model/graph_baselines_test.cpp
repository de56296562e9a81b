// The baselines that read graphs against their float64 references: losses, gradients and scores.
#include "tests/reference/graph_baselines.h"

#include "model/data/read/synth.h"
#include "model/evaluate/assessment.h"
#include "model/train/learner.h"
#include "tests/model/as_reference.h"
#include "tests/model/every_model.h"
#include "tests/model/expectations.h"
#include "tests/reference/baselines.h"
#include "tests/reference/ranking.h"

namespace hyperclr::model_tests {
namespace {

using reference::Tokens;
using reference::Weights;

struct Case {
  const char* name;
  const char* model;
  const char* assignments;
  bool timed = true;

  friend std::ostream& operator<<(std::ostream& out, const Case& c) { return out << c.name; }
};

// The Transformer's dropout is checked with SASRec.
constexpr Case kCases[] = {
    {"popular", "popular", ""},
    {"lightgcn", "lightgcn", ""},
    {"lightgcn_one_layer", "lightgcn", "gcn.layers=1 dim=24"},
    {"hyperrec", "hyperrec", "hypergraph.periods=4 hypergraph.layers=2"},
    {"hyperrec_no_times", "hyperrec", "hypergraph.periods=3 hypergraph.layers=1", false},
    {"apgl4sr", "apgl4sr", "layers=2 gcn.refinement=0.5 gcn.rank=8 augment.mask=0.5"},
    {"apgl4sr_one_layer", "apgl4sr", "layers=1 gcn.layers=1 graph.window=4 max_len=5"},
};

// Users overlap in time, and some events tie.
Histories staggered_histories(bool timed) {
  constexpr int64_t kDay = 86'400'000'000;
  Histories log = odd_histories();
  log.times.clear();
  for (int32_t user = 0; timed && user < log.users(); ++user) {
    for (int64_t place = 0; place < std::ssize(log.of(user)); ++place) {
      log.times.push_back((20'000 + user + place * 3 / 4) * kDay);
    }
  }
  return log;
}

reference::Events events_of(const Histories& log) {
  reference::Events events(log.users());
  for (int32_t user = 0; user < log.users(); ++user) {
    for (int64_t at = log.offsets[user]; at < log.offsets[user + 1]; ++at) {
      events[user].push_back(
          {log.items[at], log.times.empty() ? reference::Time{} : log.times[at]});
    }
  }
  return events;
}

class GraphBaselines : public DeviceFixture,
                       public testing::WithParamInterface<std::tuple<const char*, Case>> {
 protected:
  void SetUp() override { open(std::get<0>(GetParam())); }

  Dense logits(const Weights& weights, const std::vector<Window>& windows, bool training) const {
    const Tokens batch = tokens_of(log, windows);
    if (settings.model == "popular") return truth.popular(batch);
    if (settings.model == "lightgcn") {
      return truth.lightgcn(weights, batch, settings.gcn_layers, settings.loss_scale);
    }
    if (settings.model == "apgl4sr") {
      return product(truth.apgl4sr(weights, graph, batch, batch.items),
                     transpose(weights.at("items")));
    }
    Integers places;
    for (const Window& window : windows) {
      for (int32_t at = 0; at < window.length(); ++at) places.push_back(window.skipped() + at);
    }
    return truth.hyperrec(weights, batch, places, settings.hypergraph_periods,
                          settings.hypergraph_layers, training ? batch.users : Integers{});
  }

  double loss(const Weights& weights, const Drawn& step) const {
    const Tokens batch = tokens_of(log, step.windows);
    const Dense all = logits(weights, step.windows, true);
    if (settings.model == "lightgcn") return window_loss(all, batch);
    const double next = next_item_loss(all, batch, std::array{1.}, true);
    if (settings.model == "hyperrec") return next;
    const auto view = [&](size_t number) {
      const auto& [items, last_tokens] = step.views.at(number);
      return gather(truth.apgl4sr(weights, graph, batch, items), last_tokens);
    };
    return next +
           settings.contrast_weight *
               view_contrast(view(0), view(1), settings.contrast_temperature) +
           settings.gcn_contrast_weight *
               graph_contrast(weights, graph, batch.items, settings.gcn_layers,
                              settings.gcn_refinement, settings.gcn_contrast_temperature);
  }

  const Case chosen = std::get<1>(GetParam());
  const Settings settings =
      small_model(chosen.model, std::string("dropout=0 attention_dropout=0 ") + chosen.assignments);
  const Histories log = staggered_histories(chosen.timed);
  const std::vector<float> first_weights = lively_weights(settings, kOddItems, log.users());
  const reference::GraphBaseline truth{kOddItems, events_of(log), settings.layers};
  const Dense graph = truth.transitions(settings.graph_window);
};

TEST_P(GraphBaselines, LossesGradientsAndScoresMatchTheReference) {
  const bool learns = model_of(settings).needs.steps;
  if (learns) {
    expect_epoch(*device, settings, log, first_weights,
                 [&](const Weights& at, const Drawn& step) { return loss(at, step); });
  }
  const Model model =
      Learner(*device, settings, log, kOddItems, learns ? first_weights : std::vector<float>{})
          .snapshot();
  const Prefixes all = every_prefix(log, settings.max_len);
  const Dense expected =
      logits(named(first_weights, settings, kOddItems, log.users()), all.windows, false);
  expect_scores(*device, model, log, all.queries,
                final_scores(gather(expected, last_tokens(tokens_of(log, all.windows))),
                             all.histories, true, Dense(kOddItems, kOddItems), 0));
}

INSTANTIATE_TEST_SUITE_P(
    , GraphBaselines, testing::Combine(testing::Values("cpu", "cuda"), testing::ValuesIn(kCases)),
    [](const auto& test) {
      return std::string(std::get<0>(test.param)) + '_' + std::get<1>(test.param).name;
    });

class PopularModel : public OnDevice {};

TEST_P(PopularModel, RanksExactlyAsTheCountsDo) {
  const Log log = synthesize({.users = 100, .items = 90, .events = 1500});
  const Split split = split_last(log.histories);
  const Model model = Learner(*device, small_model("popular"), split.training,
                              static_cast<int32_t>(log.item_ids.size()))
                          .snapshot();
  const EarlierRun run{log, split.record, false};
  const Assessment result = assess(*device, model, run, held_out_test_set(run), std::array{10});
  ASSERT_GT(result.model.ranks.size(), 90);
  for (size_t target = 0; target < result.model.ranks.size(); ++target) {
    EXPECT_EQ(result.model.ranks[target].full, result.popularity.ranks[target].full);
    EXPECT_EQ(result.model.ranks[target].shortlist, result.popularity.ranks[target].shortlist);
  }
}

INSTANTIATE_TEST_SUITE_P(, PopularModel, testing::Values("cpu", "cuda"), OnDevice::name);

TEST(HyperRec, PutsAnEventWithoutATimeInTheLastPeriod) {
  const Settings settings = small_model("hyperrec");
  const Histories timed = staggered_histories(true);
  const auto cpu = open_cpu(1);
  const Model model =
      Learner(*cpu, settings, timed, kOddItems, lively_weights(settings, kOddItems)).snapshot();
  const auto scores_at = [&](const std::vector<int64_t>& times) {
    Histories request = histories_of({{3, 5}});
    request.times = times;
    return scores_of(*cpu, model, request, {0, 2});
  };
  const int64_t newest = std::ranges::max(timed.times);
  EXPECT_EQ(scores_at({kUnknownTime, kUnknownTime}), scores_at({newest, newest}));
  EXPECT_NE(scores_at({0, 0}), scores_at({newest, newest}));
}

}  // namespace
}  // namespace hyperclr::model_tests
