// The whole model against the float64 reference: losses, gradients, updates, scores and ranks.
#include <numeric>

#include "model/rank/scorer.h"
#include "model/train/learner.h"
#include "tests/model/as_reference.h"
#include "tests/model/expectations.h"
#include "tests/model/fixtures.h"
#include "tests/model/watched_device.h"
#include "tests/reference/adam.h"
#include "tests/reference/layers.h"
#include "tests/reference/ranking.h"

namespace hyperclr::model_tests {
namespace {

using reference::Weights;

constexpr reference::Recipe paper_with(void (*change)(reference::Recipe&)) {
  reference::Recipe recipe = reference::kPaper;
  change(recipe);
  return recipe;
}

// The two with three GAT layers use a sparse graph, so that some items lie beyond their depth.
constexpr Variant kVariants[] = {
    {"preset", "", {}},
    {"no_times", "", {}, false},
    {"filter_off", "filter_seen=false", {.filter_seen = false}},
    {"three_gat_layers_depth_1",
     "gat.layers=3 gat.depth=1 gat.fanout=3 graph.window=2",
     {.graph_window = 2, .gat_layers = 3, .gat_depth = 1, .gat_fanout = 3}},
    {"three_gat_layers_depth_2",
     "gat.layers=3 gat.depth=2 gat.fanout=2 graph.window=1",
     {.graph_window = 1, .gat_layers = 3, .gat_depth = 2, .gat_fanout = 2}},
    {"one_of_each_layer",
     "dim=24 layers=1 heads=3 gat.layers=1 hypergraph.layers=1 graph.max_neighbours=3",
     {.layers = 1, .heads = 3, .max_neighbours = 3, .gat_layers = 1, .hypergraph_layers = 1}},
    {"ablation_1", "graph.weights=none", {.edge_weights = false}},
    {"ablation_2", "gat.layers=0 contrast.weight=0", {.gat_layers = 0, .contrast_weight = 0}},
    {"ablation_3", "hypergraph.layers=0 gate=false", {.hypergraph_layers = 0, .gate = false}},
    {"paper", "", reference::kPaper},
    {"paper_no_times", "", reference::kPaper, false},
    {"paper_ablation_1", "graph.weights=none", paper_with([](auto& r) { r.edge_weights = false; })},
    {"paper_ablation_2", "gat.layers=0 contrast.weight=0",
     paper_with([](auto& r) { r.gat_layers = 0, r.contrast_weight = 0; })},
    {"paper_ablation_3", "hypergraph.layers=0 gate=false",
     paper_with([](auto& r) { r.hypergraph_layers = 0, r.gate = false; })},
};

Dense row_of(const std::vector<float>& values) {
  return reference::tabulate(1, static_cast<int>(values.size()),
                             [&](int, int i) { return values[i]; });
}

using DeviceAndVariant = std::tuple<const char*, Variant>;

class WholeModel : public DeviceFixture, public testing::WithParamInterface<DeviceAndVariant> {
 protected:
  void SetUp() override {
    open(std::get<0>(GetParam()));
    if (!variant.timed) log.times.clear();
  }

  Step step_number(int64_t number) const { return {static_cast<uint64_t>(settings.seed), number}; }
  Weights by_name(const std::vector<float>& values) const {
    return named(values, settings, kOddItems);
  }

  const Variant variant = std::get<1>(GetParam());
  const bool as_paper = variant.recipe.as_paper;
  const Settings settings =
      small_settings(variant.assignments, as_paper ? "hyperclr-paper" : "hyperclr");
  const std::vector<float> first_weights = lively_weights(settings, kOddItems);
  Histories log = odd_histories();
  const reference::HyperClr truth{variant.recipe, kOddItems, lists_of(log)};
};

TEST_P(WholeModel, EveryStepOfAnEpochMatchesTheReference) {
  const double hidden_times = as_paper ? 0 : 0.2;
  const double learning_rate = as_paper ? 0.001 : 0.003;
  std::vector<Window> windows;
  std::vector<float> weights;
  std::vector<float> gradients;
  WatchedDevice watched(*device);
  watched.after<LoadWindows>([&](const LoadWindows& op) {
    windows = download(*device, op.windows, download(*device, op.counts, 1)[0].windows);
  });
  watched.before<AdamUpdate>([&](const AdamUpdate& op) {
    weights = download(*device, op.state.weights.data, first_weights.size());
    gradients = download(*device, op.gradients.data, first_weights.size());
  });

  Learner learner(watched, settings, log, kOddItems, first_weights);
  reference::Adam adam{row_of(first_weights), learning_rate, settings.ema};
  std::fill_n(adam.paces.values.begin(), kOddItems * settings.dim, settings.items_pace);
  const int32_t steps = learner.start_epoch();
  ASSERT_GT(steps, 1);
  int64_t tokens = 0;
  int64_t timed_tokens = 0;
  for (int32_t number = 0; number < steps; ++number) {
    SCOPED_TRACE(testing::Message() << "step " << number);
    learner.step();
    const Step step = step_number(number);
    const auto batch = tokens_of(log, windows, step, hidden_times);
    const auto views = drawn_views(truth.item_graph(), variant.recipe.gat_fanout, step);
    const auto masks = masks_of(windows, variant.recipe, settings.dim, step);
    const auto loss = [&](const Weights& at) { return truth.loss(at, batch, views, masks); };
    EXPECT_NEAR(learner.take_loss(), loss(by_name(weights)), 5e-5);
    expect_gradients(by_name(gradients), by_name(weights), loss);
    adam.step(row_of(gradients));
    tokens += std::ssize(batch.items);
    timed_tokens += std::ranges::count_if(batch.times, &reference::Time::has_value);
  }
  expect_close(learner.snapshot().weights, adam.averages().values);

  EXPECT_EQ(tokens, std::ssize(log.items) - log.users());
  EXPECT_EQ(timed_tokens == tokens, variant.timed && as_paper)
      << "the seed should hide the times of some window";
  EXPECT_EQ(timed_tokens > 0, variant.timed);
}

TEST_P(WholeModel, TablesScoresAndRanksMatchTheReference) {
  const Model model = Learner(*device, settings, log, kOddItems, first_weights).snapshot();
  const Weights weights = by_name(first_weights);
  const auto views = drawn_views(truth.item_graph(), variant.recipe.gat_fanout, step_number(-1));
  expect_close(model.tables.at(as_paper ? "related" : "items").values,
               truth.item_table(weights).values);
  expect_close(model.tables.at("views").values, truth.view_table(weights, views).values);

  const auto [queries, windows, histories] = every_prefix(log, settings.max_len);
  const Dense expected = truth.scores(weights, tokens_of(log, windows), views, histories);

  const Integers negatives{29, 28, 26, 20, 17};
  const std::vector<Case> cases = cases_of(queries);
  std::vector<Rank> ranks;
  Stages(*device, {*device, model}, Stages::plan_for(model, log, cases))
      .run({.log = log,
            .cases = cases,
            .visit = [&](const Listing& listing) { ranks.push_back(listing.ranks[0]); },
            .draw_negatives =
                [&](int32_t, std::span<int32_t> slots) {
                  std::ranges::fill(slots, -1);
                  std::ranges::copy(negatives, slots.begin());
                }});
  expect_scores(*device, model, log, queries, expected);

  Integers all(kOddItems);
  std::iota(all.begin(), all.end(), 0);
  for (int q = 0; q < expected.rows; ++q) {
    const int target = log.items[queries[q].end];
    const auto rank_among = [&](const Integers& rivals) {
      const bool filtered = expected[q][target] == reference::kRuledOut;
      return filtered ? Rank::kMiss : reference::rank(expected[q], target, rivals);
    };
    EXPECT_EQ(ranks[q].full, rank_among(all)) << "query " << q;
    if (std::ranges::count(negatives, target) > 0) continue;
    EXPECT_EQ(ranks[q].shortlist, rank_among(negatives)) << "query " << q;
  }
}

// Adam's epsilon drowns the gradients of a branch that starts near zero, and ablating it shows
// nothing.
TEST(PapersPreset, StartsWithViewsLargeEnoughToLearnFrom) {
  const auto cpu = open_cpu(1);
  const Settings settings = small_settings("dim=64", "hyperclr-paper");
  const Model model = Learner(*cpu, settings, odd_histories(), kOddItems).snapshot();
  const auto length = [&](const char* table) {
    const Dense values = row_of(model.tables.at(table).values);
    return std::sqrt(sum(values * values));
  };
  EXPECT_GT(length("views"), 0.05 * length("items"));
}

std::string test_name(const testing::TestParamInfo<DeviceAndVariant>& test) {
  return std::string(std::get<0>(test.param)) + '_' + std::get<1>(test.param).name;
}

INSTANTIATE_TEST_SUITE_P(, WholeModel,
                         testing::Combine(testing::Values("cpu", "cuda"),
                                          testing::ValuesIn(kVariants)),
                         test_name);

}  // namespace
}  // namespace hyperclr::model_tests
