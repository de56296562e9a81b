// The stages after the network: counts, candidates, signals and the ranker.
#include <cmath>

#include "model/data/dataset.h"
#include "model/data/read/synth.h"
#include "model/run/model_file.h"
#include "model/train/ranker_fit.h"
#include "tests/model/fixtures.h"

namespace hyperclr::model_tests {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

constexpr int64_t kSecond = 1'000'000;
constexpr Protocol kShop{.by_moments = true, .return_types = 1 << 2};

// Ann buys {0, 1}, then {1, 2}, returns 2 and buys {0}. Bob buys {1}, then {2}.
Histories two_shoppers() {
  Histories log = histories_of({{0, 1, 1, 2, 2, 0}, {1, 2}});
  log.times = {10, 10, 20, 20, 30, 50, 10, 40};
  for (int64_t& time : log.times) time *= kSecond;
  log.types = {1, 1, 1, 1, 2, 1, 1, 1};
  return log;
}

float sum_of(const Counts& counts, int32_t from, int32_t to, int which) {
  const Links& links = counts.links;
  for (int64_t link = links.offsets[from]; link < links.offsets[from + 1]; ++link) {
    if (links.columns[link] == to) return links.number(link, which) * links.number(link, which);
  }
  return 0;
}

TEST(Counts, MatchAWorkedExample) {
  const Counts counts = count_events(two_shoppers(), 4, kShop, small_settings());
  const auto plain = [](float count) { return std::expm1(count); };
  EXPECT_FLOAT_EQ(plain(counts.items[1].steps), 3);
  EXPECT_FLOAT_EQ(plain(counts.items[1].users), 2);
  EXPECT_FLOAT_EQ(plain(counts.items[2].steps), 2);
  EXPECT_FLOAT_EQ(plain(counts.items[2].returns), 1);
  EXPECT_FLOAT_EQ(plain(counts.items[0].faded[0]), 1 + 0.125F);
  EXPECT_EQ(counts.trends[3], 0);
  EXPECT_THAT(counts.trending, testing::UnorderedElementsAre(0, 1, 2));
  // Ann's second 1 follows the first at once, so it is left out, as is the return.
  EXPECT_THAT(sum_of(counts, 0, 1, Links::kTogether), FloatNear(1 / std::sqrt(2.F), 0.01F));
  EXPECT_THAT(sum_of(counts, 1, 2, Links::kJustAfter), FloatNear(2, 0.02F));
  EXPECT_THAT(sum_of(counts, 1, 0, Links::kAfter), FloatNear(0.5F, 0.01F));
  EXPECT_THAT(sum_of(counts, 0, 2, Links::kBefore), FloatNear(1, 0.01F));
  EXPECT_EQ(sum_of(counts, 1, 0, Links::kJustAfter), 0);
}

class Described : public testing::Test {
 protected:
  Digest digest_of(const Histories& events) const {
    Digest digest;
    Digester(counts, kShop).digest(events, 0, events.offsets[1], Purpose::next, digest);
    return digest;
  }

  std::vector<Signals> signals_of(const Histories& events) const {
    const Shortlist list{digest_of(events), 1, 0.5F, {{0, 0.5F}, {1, 0.25F}, {2, 0.125F}, {3, 0}}};
    std::vector<Signals> rows(4);
    Describer(counts).describe(list, Purpose::next, rows);
    return rows;
  }

  std::vector<int32_t> list_of(Rule rule, bool filter_seen) const {
    const Digest digest = digest_of(log);
    Proposer proposer(counts);
    proposer.begin(digest, Purpose::next, filter_seen, {});
    std::vector<int32_t> list;
    proposer.follow(rule, 2, list);
    return list;
  }

  const Histories log = two_shoppers();
  const Counts counts = count_events(log, 4, kShop, small_settings());
};

TEST_F(Described, SignalsMatchAWorkedExample) {
  const std::vector<Signals> rows = signals_of(log);
  EXPECT_FLOAT_EQ(rows[0].history.steps, std::log(5.F));
  EXPECT_FLOAT_EQ(rows[0].history.variety, 0.5F);
  EXPECT_FLOAT_EQ(rows[0].history.last_wait, 1 + std::log(21.F));
  EXPECT_EQ(rows[0].own.is_newest, 1);
  EXPECT_FLOAT_EQ(rows[0].own.rhythm, 1 + std::log(41.F));
  EXPECT_FLOAT_EQ(rows[1].own.quick, 0.36F + 0.216F);
  EXPECT_FLOAT_EQ(rows[1].own.wait, 1 + std::log(31.F));
  EXPECT_FLOAT_EQ(rows[1].network.chance, std::log(0.25F));
  EXPECT_EQ(rows[2].own.is_returned, 1);
  EXPECT_FLOAT_EQ(rows[2].own.steps, std::log(2.F));
  EXPECT_EQ(rows[3].own.is_own + rows[3].network.is_known, 0);
  // From the newest item, which has two steps: √(1 / 3).
  EXPECT_THAT(rows[2].links[LinkSource::kNewest].roots[Links::kJustAfter],
              FloatNear(0.577F, 0.005F));
}

TEST_F(Described, TheOrderWithinABasketChangesNoSignalOfTheUsersOwn) {
  Histories swapped = log;
  swapped.reorder(0, std::array<uint32_t, 4>{1, 0, 3, 2});
  const std::vector<Signals> rows = signals_of(log);
  const std::vector<Signals> others = signals_of(swapped);
  using Numbers = std::array<float, sizeof(Signals::OfOwn) / sizeof(float)>;
  for (size_t item = 0; item < rows.size(); ++item) {
    EXPECT_EQ(std::bit_cast<Numbers>(rows[item].own), std::bit_cast<Numbers>(others[item].own));
  }
}

TEST_F(Described, NoRuleRepeatsAReturn) {
  EXPECT_THAT(list_of(Rule::recently_seen, false), ElementsAre(0, 1));
  EXPECT_THAT(list_of(Rule::buy_again, false), ElementsAre(0, 1));
  EXPECT_THAT(list_of(Rule::co_visits, true), testing::IsEmpty());
}

// In each list, the hit is the candidate with the most votes, while the starts point elsewhere.
Examples lists_with_a_secret(int lists) {
  Examples examples;
  for (int32_t user = 0; user < lists; ++user) {
    const Random draws(user, Draw::synth);
    examples.lists.push_back({user, 12 * user, 12, 1});
    const uint32_t hit = draws.below(12, 99);
    for (uint32_t place = 0; place < 12; ++place) {
      Signals& row = examples.candidates.emplace_back();
      row.start = std::log(1.F / 11) + draws.uniform(50 + place);
      row.votes = draws.uniform(place) + (place == hit ? 1.F : 0.F);
      examples.hits.push_back(place == hit);
    }
  }
  return examples;
}

class RankerOn : public OnDevice {};

TEST_P(RankerOn, LearnsWhatItsExamplesShow) {
  const std::array sets{lists_with_a_secret(device->is_gpu() ? 100 : 600)};
  Ranker ranker = scaled_for(hyperclr::lists_of(sets));
  RankerLearner learner(*device, ranker, 1, 0.02F, 0);
  const double before = learner.loss(hyperclr::lists_of(sets));
  for (int pass = 0; pass < 2; ++pass) learner.learn(hyperclr::lists_of(sets), [] {});
  EXPECT_LT(learner.loss(hyperclr::lists_of(sets)), before / 2);
  ranker.weights = learner.weights();
  EXPECT_GT(lead_of(*device, ranker, {}, sets).mean(), 0.5);
}

INSTANTIATE_TEST_SUITE_P(, RankerOn, testing::Values("cpu", "cuda"), OnDevice::name);

TEST(Ranker, KeepsNoWeightsFromTooFewLists) {
  const auto cpu = open_cpu(1);
  EXPECT_FALSE(fit_ranker(*cpu, std::array{lists_with_a_secret(40)}, 1, [] {}).is_trained());
  EXPECT_TRUE(fit_ranker(*cpu, std::array{lists_with_a_secret(400)}, 1, [] {}).is_trained());
}

class RankedRun : public testing::Test {
 protected:
  static Dataset split_by(Log log, SplitKind kind) {
    return hold_out({std::move(log)}, {}, {kind}, [](std::string_view) {}, nullptr);
  }

  static Outcome run(const Dataset& data, const std::string& assignments, int threads = 1) {
    return train(*open_cpu(threads), data.log, data.split,
                 {settings_with("dim=16 epochs=2 " + assignments)}, false);
  }

  const Log log = synthesize({.users = 600, .items = 300, .events = 7000});
};

TEST_F(RankedRun, GainsOnEventsThatDidNotTeachIt) {
  const Dataset data = split_by(log, SplitKind::last);
  const Outcome with = run(data, "");
  const Outcome without = run(data, "blend=false");
  if (!with.scores || !without.scores) FAIL() << with.failure << without.failure;
  EXPECT_EQ(with.model.weights, without.model.weights);
  EXPECT_TRUE(with.model.rankers.next.is_trained());
  EXPECT_EQ(without.model.counts, nullptr);
  EXPECT_GT(with.scores->test.full.ndcg(10), 1.1 * without.scores->test.full.ndcg(10));
}

TEST_F(RankedRun, ByTimeNeitherThreadsNorTestEventsChangeAByte) {
  Dataset data = split_by(log, SplitKind::time);
  const std::string bytes = encode_model(run(data, "").model);
  EXPECT_TRUE(encode_model(run(data, "", 3).model) == bytes);
  for (const Query& target : data.split.test) {
    int32_t& item = data.log.histories.items[target.target()];
    item = (item + 1) % 300;
  }
  data.split = make_split(data.log.histories, data.split.record);
  EXPECT_TRUE(encode_model(run(data, "").model) == bytes);
}

TEST_F(RankedRun, RanksAreThePlacesInWholeListsWhoseScoresFall) {
  const Dataset data = split_by(log, SplitKind::time);
  const Model model = run(data, "").model;
  const auto cpu = open_cpu(2);
  const Histories& events = data.log.histories;
  const std::vector<Case> cases = cases_of(data.split.test);
  Stages::Plan plan = Stages::plan_for(model, events, cases);
  plan.length = model.items;
  const auto every_third = [](int32_t, std::span<int32_t> slots) {
    for (int32_t item = 0; int32_t& slot : slots) slot = std::exchange(item, item + 3);
  };
  int past_the_candidates = 0;
  const auto check = [&](const Listing& listing) {
    ASSERT_EQ(listing.list.size(), model.items);
    ASSERT_TRUE(std::ranges::is_sorted(listing.list, std::greater{}, &Recommendation::score));
    const int32_t target = events.items[listing.targets[0].target()];
    const auto place = std::ranges::find(listing.list, target, &Recommendation::item);
    if (listing.targets[0].cold || !listing.has_input || target % 3 == 0) return;
    const auto is_negative = [](Recommendation other) {
      return other.item % 3 == 0 && other.item < 297;
    };
    EXPECT_EQ(listing.ranks[0].full, place - listing.list.begin() + 1);
    EXPECT_EQ(listing.ranks[0].shortlist,
              1 + std::count_if(listing.list.begin(), place, is_negative));
    past_the_candidates += listing.ranks[0].full > std::ssize(listing.candidates) ? 1 : 0;
  };
  Stages(*cpu, {*cpu, model}, plan)
      .run({.log = events, .cases = cases, .visit = check, .draw_negatives = every_third});
  EXPECT_GT(past_the_candidates, 10);
}

}  // namespace
}  // namespace hyperclr::model_tests
