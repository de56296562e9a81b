#include "model/recommend/recommender.h"

#include <numeric>
#include <random>
#include <thread>

#include "include/hyperclr/errors.h"
#include "kernels/common/math.h"
#include "tests/serve/trained_fixture.h"

namespace hyperclr::serve_tests {
namespace {

using List = std::vector<Recommendation>;

TEST(TopK, EqualsASortOfTheAllowedItems) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the trials must repeat
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<float> scores(random() % 1200);
    ItemSet allowed(static_cast<int32_t>(scores.size()), false);
    List expected;
    for (int32_t item = 0; item < std::ssize(scores); ++item) {
      scores[item] = random() % 9 == 0 ? kImpossible : static_cast<float>(random() % 90) - 45;
      if (random() % 4 != 0) allowed.insert(item);
      if (allowed.contains(item) && scores[item] != kImpossible)
        expected.push_back({item, scores[item]});
    }
    std::ranges::sort(expected, [](Recommendation a, Recommendation b) {
      return a.score != b.score ? a.score > b.score : a.item < b.item;
    });
    const size_t k = 1 + random() % 30;
    expected.resize(std::min(k, expected.size()));
    List best;
    select_best(scores, k, best, &allowed);
    ASSERT_EQ(best, expected) << trial;
  }
}

TEST(TopK, RefusesAScoreThatIsNotANumber) {
  std::vector<float> scores(256, 1);
  scores[130] = NAN;
  List best;
  EXPECT_THROW(select_best(scores, 1, best), NotFinite);
}

class Recommending : public TrainedFixture {
 protected:
  Recommender open(int threads = 1) const {
    return {load_run(folder / "run"), [threads] { return open_cpu(threads); }, {}, {}};
  }

  // A user's stored events, as a new user would send them.
  static RecommendRequest history_of(const Log& log, int32_t user) {
    const Histories& histories = log.histories;
    RecommendRequest request{.times = {histories.times.begin() + histories.offsets[user],
                                       histories.times.begin() + histories.offsets[user + 1]}};
    for (const int32_t item : log.histories.of(user)) request.history.push_back(log.item_ids[item]);
    return request;
  }
};

TEST_F(Recommending, AHistoryGetsTheSameBitsInAnyBatchAndOnAnyThread) {
  train_demo();
  const Recommender alone = open();
  const Log& log = alone.run().log;
  std::vector<List> together;
  open(3).recommend_each(log, {},
                         [&](auto&, const Answer& next) { together.push_back(next.items); });
  ASSERT_EQ(together.size(), log.user_ids.size());

  const auto ask_for_each = [&] {
    for (int32_t user = 0; user < log.histories.users(); ++user) {
      ASSERT_EQ(alone.recommend({.user = log.user_ids[user]}).items, together[user]) << user;
      ASSERT_EQ(alone.recommend(history_of(log, user)).items, together[user]) << user;
    }
  };
  const std::jthread other(ask_for_each);
  ask_for_each();
}

TEST_F(Recommending, AHistoryExtendsTheStoredOneAndItsTimesCount) {
  train_demo();
  const Recommender recommender = open();
  const Log& log = recommender.run().log;
  RecommendRequest whole = history_of(log, 0);
  const int64_t later = whole.times.back() + 5'000'000;
  whole.history.push_back(log.item_ids[7]);
  whole.times.push_back(later);
  const List expected = recommender.recommend(whole).items;
  RecommendRequest more{log.user_ids[0], {"new", log.item_ids[7]}, {later - 1, later}};
  EXPECT_EQ(recommender.recommend(more).items, expected);
  more.times.clear();
  EXPECT_NE(recommender.recommend(more).items, expected);
}

TEST_F(Recommending, AnOlderEventTakesItsPlaceByTime) {
  train_demo();
  const Recommender recommender = open();
  const Log& log = recommender.run().log;
  const RecommendRequest stored = history_of(log, 0);
  for (const int64_t place : {int64_t{0}, std::ssize(stored.times) - 1}) {
    const int64_t time = stored.times[place] - 1;
    RecommendRequest whole = stored;
    whole.history.insert(whole.history.begin() + place, log.item_ids[7]);
    whole.times.insert(whole.times.begin() + place, time);
    const RecommendRequest late{
        .user = log.user_ids[0], .history = {log.item_ids[7]}, .times = {time}};
    EXPECT_EQ(recommender.recommend(late).items, recommender.recommend(whole).items) << place;
  }
}

TEST(HistoryStore, GrowsByEventsAndByUsers) {
  Log log{.user_ids = {"ann"}};
  log.histories.append({.items = {0, 1}, .times = {10, 30}}, 0, 2);
  log.histories.end_user();
  HistoryStore store(log);
  EXPECT_EQ(store.find("bob"), kAbsent);
  store.add("ann", {.items = {2, 3}, .times = {30, 40}});
  store.add("ann", {.items = {4}, .times = {20}});
  store.add("bob", {.items = {5}, .times = {5}});
  EXPECT_THAT(store.events_of(store.find("ann")).items, ElementsAre(0, 4, 1, 2, 3));
  EXPECT_THAT(store.events_of(store.find("bob")).items, ElementsAre(5));
}

TEST_F(Recommending, AModelThatLearntWithoutTimesIgnoresThem) {
  train_letters();
  const Recommender recommender = open();
  EXPECT_EQ(recommender.recommend({.history = {"a", "b"}, .times = {0, 9'000'000}}).items,
            recommender.recommend({.history = {"a", "b"}}).items);
}

TEST_F(Recommending, TheSeenFilterCoversAHistoryOfAnyLength) {
  train_demo();
  const Recommender recommender = open();
  const Ids& ids = recommender.run().log.item_ids;
  for (const size_t length : {20, 40'000, 20}) {
    RecommendRequest request{.history = Ids(length, ids[1]), .list = {.k = 1000}};
    request.history[0] = ids[0];
    const List list = recommender.recommend(request).items;
    EXPECT_EQ(list.size(), ids.size() - 2);
    EXPECT_EQ(std::ranges::min(list, {}, &Recommendation::item).item, 2);
  }
}

TEST_F(Recommending, SimilarItemsAreScoredByCosine) {
  train_demo();
  const Recommender recommender = open();
  const Ids& ids = recommender.run().log.item_ids;
  const auto table = load_run(folder / "run").model.tables.at("items");
  const auto dot = [&](int32_t a, int32_t b) {
    const float* row = &table.values[a * table.width];
    return std::inner_product(row, row + table.width, &table.values[b * table.width], 0.);
  };
  const List list = recommender.similar(ids[5], {.k = 1000}).items;
  EXPECT_EQ(list.size(), ids.size() - 1);
  for (const auto [item, score] : list) {
    EXPECT_NE(item, 5);
    EXPECT_NEAR(score, dot(5, item) / std::sqrt(dot(5, 5) * dot(item, item)), 1e-5);
  }
}

}  // namespace
}  // namespace hyperclr::serve_tests
