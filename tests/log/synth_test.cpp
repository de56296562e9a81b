#include "model/data/read/synth.h"

#include <map>
#include <numeric>

#include "include/hyperclr/errors.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using Synth = LogFixture;
using Counts = std::map<int32_t, int>;

constexpr SynthOptions kDemo{.users = 2000, .items = 1000, .events = 30'000};

// A tie counts against the target.
bool in_top_ten(const Counts& counts, int32_t target) {
  const auto own = counts.find(target);
  if (own == counts.end()) return false;
  return std::ranges::count_if(counts, [&](auto other) { return other.second >= own->second; }) <=
         10;
}

// The share of the total that the largest tenth holds.
double top_share(std::vector<int64_t> sizes) {
  std::ranges::sort(sizes, std::greater());
  const auto tenth = sizes.begin() + std::ssize(sizes) / 10;
  return std::accumulate(sizes.begin(), tenth, 0.0) /
         std::accumulate(sizes.begin(), sizes.end(), 0.0);
}

TEST_F(Synth, CountsAreExact) {
  for (const SynthOptions& size : std::vector<SynthOptions>{kDemo,
                                                            {1, 1, 1},
                                                            {1, 3, 5000},
                                                            {7, 1, 50},
                                                            {50, 50, 50},
                                                            {10, 999, 1000},
                                                            {3, 90, 20}}) {
    const Log log = synthesize(size);
    EXPECT_EQ(log.user_ids.size(), size.users);
    EXPECT_EQ(log.item_ids.size(), std::min<int64_t>(size.items, size.events));
    EXPECT_EQ(log.histories.items.size(), size.events);
  }
}

TEST_F(Synth, ImpossibleCountsAreAWrongCall) {
  EXPECT_THROW(synthesize({0, 5, 5}), UsageError);
  EXPECT_THROW(synthesize({5, -1, 5}), UsageError);
  EXPECT_THROW(synthesize({5, 5, 4}), UsageError);
  EXPECT_THROW(synthesize({5, 5, int64_t{1} << 40}), UsageError);
}

TEST_F(Synth, SeedFixesTheLog) {
  EXPECT_EQ(sequences(synthesize({20, 30, 200, 1})), sequences(synthesize({20, 30, 200, 1})));
  EXPECT_NE(sequences(synthesize({20, 30, 200, 1})), sequences(synthesize({20, 30, 200, 2})));
}

TEST_F(Synth, EqualsItsOwnCsv) {
  const Log made = synthesize(kDemo);
  save_csv(made, folder / "demo.csv");
  const Log log = read_files({folder / "demo.csv"}, {.ties = Ties::shuffle});
  EXPECT_EQ(log.user_ids, made.user_ids);
  EXPECT_EQ(log.item_ids, made.item_ids);
  EXPECT_EQ(log.histories.items, made.histories.items);  // so nothing tied
  EXPECT_EQ(log.histories.times, made.histories.times);
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Synth, PopularityAndLengthsAreSkewed) {
  const Histories histories = synthesize(kDemo).histories;
  std::vector<int64_t> uses(kDemo.items);
  for (const int32_t item : histories.items) ++uses[item];
  std::vector<int64_t> lengths(kDemo.users);
  for (int32_t user = 0; user < kDemo.users; ++user) lengths[user] = std::ssize(histories.of(user));
  EXPECT_GT(top_share(uses), 0.25);
  EXPECT_GT(top_share(lengths), 0.3);
  EXPECT_EQ(std::ranges::min(lengths), 5);
}

TEST_F(Synth, LastItemPredictsTheNextFarBetterThanPopularity) {
  const Histories histories = synthesize(kDemo).histories;
  Counts popularity;
  std::vector<Counts> successors(kDemo.items);
  for (int32_t user = 0; user < kDemo.users; ++user) {
    const auto items = histories.of(user);
    for (size_t i = 1; i + 1 < items.size(); ++i) {
      ++popularity[items[i]];
      ++successors[items[i - 1]][items[i]];
    }
  }
  int popularity_hits = 0;
  int successor_hits = 0;
  for (int32_t user = 0; user < kDemo.users; ++user) {
    const auto end = histories.of(user).last(2);
    popularity_hits += in_top_ten(popularity, end[1]) ? 1 : 0;
    successor_hits += in_top_ten(successors[end[0]], end[1]) ? 1 : 0;
  }
  EXPECT_GT(successor_hits, 3 * popularity_hits);
  EXPECT_GT(successor_hits, 0.4 * kDemo.users);
}

}  // namespace
}  // namespace hyperclr
