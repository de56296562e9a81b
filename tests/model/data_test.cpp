// From a log to graphs, splits, windows and batches, and from ranks to metrics.
#include <cmath>
#include <set>

#include "model/data/read/synth.h"
#include "model/data/windows.h"
#include "model/evaluate/evaluation.h"
#include "tests/model/as_reference.h"
#include "tests/model/fixtures.h"
#include "tests/reference/graph.h"
#include "tests/reference/item_graphs.h"

namespace hyperclr::model_tests {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::Pointwise;

auto is_near(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-6), expected); }

// The weights whose logarithms the graph stores.
Dense edge_weights(Sparse ifdg) {
  for (float& value : ifdg.values) value = std::exp(value);
  return dense(ifdg, ifdg.rows());
}

TEST(Graphs, MatchAWorkedExample) {
  // F_01 = 1 + 1, F_10 = 1, F_00 = 1/2, F_02 = 1 + 1/3 and F_12 = 1/2; D is 2, 2, 1 and 0.
  const Graphs graphs = build_graphs(histories_of({{0, 1, 0, 2}, {0, 1}}), 4, small_settings());
  EXPECT_THAT(graphs.items_of_user.columns, ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(graphs.users_of_item.offsets, ElementsAre(0, 2, 4, 5, 5));
  EXPECT_THAT(edge_weights(graphs.ifdg).values, is_near({0, 3. / 2, 8. / 9, 0,  //
                                                         3. / 2, 0, 1. / 3, 0,  //
                                                         8. / 9, 1. / 3, 0, 0,  //
                                                         0, 0, 0, 0}));
}

void expect_dense_graphs(const Histories& log, int items, int window, int most) {
  SCOPED_TRACE(testing::Message() << items << " items, window " << window << ", most " << most);
  const Lists lists = lists_of(log);
  const Graphs graphs =
      build_graphs(log, items, {.graph_window = window, .graph_max_neighbours = most});
  const Dense h = reference::incidence(items, lists);
  EXPECT_EQ(dense(graphs.users_of_item, log.users()).values, h.values);
  EXPECT_EQ(dense(graphs.items_of_user, items).values, transpose(h).values);
  EXPECT_THAT(edge_weights(graphs.ifdg).values,
              is_near(strongest(reference::ifdg(items, lists, window), most).values));
}

TEST(Graphs, MatchTheDenseFormulasWithAndWithoutPruning) {
  const Log generated = synthesize({.users = 60, .items = 50, .events = 900});
  for (const int window : {1, 3, 20}) {
    for (const int most : {1, 4, 128}) {
      expect_dense_graphs(odd_histories(), kOddItems, window, most);
      expect_dense_graphs(generated.histories, 50, window, most);
    }
  }
}

TEST(Graphs, ABasketCanBeAHyperedge) {
  Histories log = histories_of({{2, 1, 0, 1}, {}, {3}});
  log.times = {5, 5, 6, 6, 6};
  const Graphs graphs = build_graphs(log, 4, small_settings("hypergraph.edges=baskets"));
  EXPECT_THAT(graphs.items_of_user.offsets, ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(graphs.items_of_user.columns, ElementsAre(1, 2, 0, 1, 3));
  EXPECT_THAT(graphs.first_edges, ElementsAre(0, 2, 2, 3));
}

TEST(Graphs, ThePapersWeightsIgnoreFrequency) {
  // 0 and 1 meet three times at distance 1, 0 and 2 at 1 and 3, and 1 and 2 at 2.
  const Graphs graphs =
      build_graphs(histories_of({{0, 1, 0, 2}, {0, 1}}), 3, settings_with("", "hyperclr-paper"));
  EXPECT_THAT(edge_weights(graphs.ifdg).values, is_near({0, 1. / 2, 1. / 3,  //
                                                         1. / 2, 0, 1. / 3,  //
                                                         1. / 3, 1. / 3, 0}));
}

TEST(Graphs, KeepTheirEdgesWithoutWeights) {
  const auto ifdg = [](const std::string& weights) {
    const Settings settings = settings_with("graph.max_neighbours=3 graph.weights=" + weights);
    return build_graphs(odd_histories(), kOddItems, settings).ifdg;
  };
  EXPECT_EQ(ifdg("none").columns, ifdg("ifdg").columns);
  EXPECT_THAT(ifdg("none").values, Each(0));
}

MATCHER_P2(IsQuery, user, end, "") { return arg.user == user && arg.end == end; }

TEST(Split, HoldsOutTheLastTwoOfThreeOrMoreEvents) {
  Histories log = histories_of({{1}, {2, 3}, {4, 5, 6}, {7, 8, 9, 7, 6}});
  log.times = {10, 20, 21, 30, 31, 32, 40, 41, 42, 43, 44};
  const Split split = split_last(log);
  EXPECT_EQ(lists_of(split.training), (Lists{{1}, {2, 3}, {4}, {7, 8, 9}}));
  EXPECT_THAT(split.training.times, ElementsAre(10, 20, 21, 30, 40, 41, 42));
  ASSERT_THAT(split.valid, ElementsAre(IsQuery(2, 4), IsQuery(3, 9)));
  ASSERT_THAT(split.test, ElementsAre(IsQuery(2, 5), IsQuery(3, 10)));
  EXPECT_TRUE(is_repeat(log, split.valid[1]));
  EXPECT_FALSE(is_repeat(log, split.test[1])) << "another user's event is no repeat";
}

TEST(Split, HoldsOutSomeUsersIfAllHistoriesAreShort) {
  for (const Integers& history : {Integers{1, 2}, Integers{1, 2, 3}}) {
    const Histories log = histories_of(Lists(20, history));
    const Split split = split_last(log);
    const int64_t length = std::ssize(history);
    EXPECT_THAT(split.valid, ElementsAre(IsQuery(0, length - 1), IsQuery(10, 11 * length - 1)));
    EXPECT_THAT(split.test, ElementsAre(IsQuery(1, 2 * length - 1), IsQuery(11, 12 * length - 1)));
    EXPECT_EQ(split.training.size(), log.size() - 4);
  }
}

using Fields = std::vector<std::vector<int64_t>>;

Fields fields_of(const std::vector<Window>& windows) {
  Fields fields;
  for (const Window& w : windows) fields.push_back({w.user, w.first, w.begin, w.end, w.limit});
  return fields;
}

TEST(Windows, AreCutFromTheNewestEndAndDropNoEvent) {
  const Histories log = histories_of({Integers(1), Integers(8), Integers(2), Integers(4)});
  EXPECT_EQ(fields_of(training_windows(log, 3)), (Fields{{1, 1, 5, 8, 9},
                                                         {1, 1, 2, 5, 9},
                                                         {1, 1, 1, 2, 9},
                                                         {2, 9, 9, 10, 11},
                                                         {3, 11, 11, 14, 15}}));
  EXPECT_EQ(fields_of(query_windows(log, std::vector<Query>{{1, 8}, {3, 12}}, 3)),
            (Fields{{1, 1, 5, 8, 8}, {3, 11, 11, 12, 12}}));
}

TEST(Windows, ShuffleByTheDrawsAloneAndLoseNone) {
  const std::vector<Window> windows = training_windows(odd_histories(), 2);
  const auto shuffled = [](std::vector<Window> order, int seed) {
    shuffle(order, Random(seed, Draw::shuffle));
    return fields_of(order);
  };
  EXPECT_THAT(shuffled(windows, 1), testing::UnorderedElementsAreArray(fields_of(windows)));
  EXPECT_EQ(shuffled(windows, 1), shuffled({windows.rbegin(), windows.rend()}, 1));
  EXPECT_NE(shuffled(windows, 1), shuffled(windows, 2));
}

TEST(Windows, ArePackedWholeUpToEitherLimit) {
  std::vector<Window> windows;
  for (const int32_t length : {4, 2, 6, 5, 2, 1, 1, 1, 1}) windows.push_back({.end = length});
  const Packed packed = pack(windows, {.tokens = 6, .windows = 3});
  EXPECT_THAT(packed.tokens_before, ElementsAre(0, 4, 6, 12, 17, 19, 20, 21, 22, 23));
  EXPECT_THAT(packed.batches, ElementsAre(0, 2, 3, 4, 6, 9));
  EXPECT_EQ(packed.batch_count(), 5);
  EXPECT_EQ(pack({}, {6, 3}).batch_count(), 0);
}

TEST(Windows, LeaveNoTinyLastBatch) {
  const std::vector<Window> windows(11, {.end = 2});
  EXPECT_THAT(pack(windows, {.tokens = 10, .windows = 9}).batches, ElementsAre(0, 5, 8, 11));
  const std::vector<Window> uneven{{.end = 9}, {.end = 1}, {.end = 1}, {.end = 1}, {.end = 1}};
  EXPECT_THAT(pack(uneven, {.tokens = 99, .windows = 3}).batches, ElementsAre(0, 2, 5));
}

TEST(Metrics, MatchAWorkedExample) {
  Metrics metrics;
  for (int32_t user = 0; const int32_t rank : {1, 3, 10, 11, 20, 21, 500, Rank::kMiss}) {
    metrics.add(user++, std::array{rank});
  }
  EXPECT_EQ(metrics.users(), 8);
  EXPECT_EQ(metrics.hr(1), 1. / 8);
  EXPECT_EQ(metrics.hr(10), 3. / 8);
  EXPECT_EQ(metrics.hr(20), 5. / 8);
  EXPECT_DOUBLE_EQ(metrics.ndcg(5), 1.5 / 8);
  EXPECT_DOUBLE_EQ(metrics.ndcg(10), (1.5 + 1 / std::log2(11)) / 8);
  EXPECT_DOUBLE_EQ(metrics.mrr(), (1 + 1. / 3 + 0.1 + 1. / 11 + 0.05 + 1. / 21 + 0.002) / 8);
}

TEST(Metrics, AMomentCountsWholeAndEachUserWeighsTheSame) {
  for (const bool by_user : {true, false}) {
    Metrics metrics(by_user);
    metrics.add(0, std::array{3, Rank::kMiss, 1});
    metrics.add(0, std::array{Rank::kMiss});
    metrics.add(1, std::array{7, 30});
    const double first = 1.5 / (1.5 + 1 / std::log2(3));
    const double last = (1. / 3) / (1 + 1 / std::log2(3));
    EXPECT_DOUBLE_EQ(metrics.ndcg(10), by_user ? (first / 2 + last) / 2 : (first + last) / 3);
    EXPECT_DOUBLE_EQ(metrics.hr(10), by_user ? 0.75 : 2. / 3);
    EXPECT_DOUBLE_EQ(metrics.ndcg(1), by_user ? 0.25 : 1. / 3);
    EXPECT_DOUBLE_EQ(metrics.mrr(), by_user ? (0.5 + 1. / 7) / 2 : (1 + 1. / 7) / 3);
  }
}

TEST(Metrics, AnIntervalIsWideForOneUserAndCoversTheTruthForMany) {
  Sums one;
  one.add(1);
  EXPECT_LT(interval_of(one).first, 0.2);
  int covered = 0;
  for (int trial = 0; trial < 400; ++trial) {
    Sums users;
    for (uint32_t user = 0; user < 100; ++user)
      users.add(Random(trial, Draw::synth).uniform(user) < 0.2 ? 1 : 0);
    const auto [low, high] = interval_of(users);
    covered += low < 0.2 && 0.2 < high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 380, 14);
}

// Users named by number, who all have the same history.
Log log_of(int users, int items, const Integers& history) {
  Log log{.item_ids = std::vector<std::string>(items),
          .histories = histories_of(Lists(users, history))};
  for (int user = 0; user < users; ++user) log.user_ids.push_back(std::to_string(user));
  return log;
}

Integers draw(NegativeSampler& sampler, int32_t user, int slots = 99) {
  Integers negatives(slots);
  sampler(user, negatives);
  return negatives;
}

TEST(Negatives, AreDistinctUntouchedAndUniform) {
  const Log log = log_of(2000, 201, {0, 100, 100, 200});
  NegativeSampler sampler(log, 201);
  Integers counts(201);
  for (int32_t user = 0; user < 2000; ++user) {
    const Integers negatives = draw(sampler, user);
    ASSERT_EQ(std::set(negatives.begin(), negatives.end()).size(), 99);
    for (const int item : negatives) ++counts.at(item);
  }
  // Half of the 198 untouched items are drawn each time: 1,000 ± 22.
  for (int item = 0; item <= 200; ++item) {
    const bool touched = item % 100 == 0;
    EXPECT_NEAR(counts[item], touched ? 0 : 1000, touched ? 0 : 100) << item;
  }
}

TEST(Negatives, AreFewerWhereFewerExist) {
  const Log two_left = log_of(1, 4, {1, 3, 1});
  NegativeSampler few(two_left, 4);
  EXPECT_THAT(draw(few, 0, 4), testing::UnorderedElementsAre(0, 2, -1, -1));
  const Log none_left = log_of(1, 2, {0, 1});
  NegativeSampler none(none_left, 2);
  EXPECT_THAT(draw(none, 0), Each(-1));
}

TEST(Negatives, FollowFromTheUsersIdAlone) {
  const Log log = log_of(2, 500, {7});
  Log reordered = log;
  std::swap(reordered.user_ids[0], reordered.user_ids[1]);
  NegativeSampler sampler(log, 500);
  NegativeSampler other(reordered, 500);
  EXPECT_NE(draw(sampler, 0), draw(sampler, 1));
  EXPECT_EQ(draw(sampler, 0), draw(other, 1));
}

}  // namespace
}  // namespace hyperclr::model_tests
