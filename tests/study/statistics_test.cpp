#include "model/study/statistics.h"

#include <gmock/gmock.h>

#include "model/study/results.h"

namespace hyperclr::study {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

PairedTest tested(const std::vector<double>& differences) {
  return paired_test(differences).value_or(PairedTest{NAN, NAN, NAN, NAN});
}

// The figures are SciPy 1.10.1's: ttest_1samp(differences, 0), and its confidence_interval().
TEST(PairedTest, AgreesWithSciPy) {
  std::vector<double> many(20'000);
  for (int i = 0; i < 20'000; ++i) many[i] = (i * i % 7 - 2.02) / 10;
  const std::pair<std::vector<double>, PairedTest> cases[] = {
      {{1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4},
       {1.58, 0.8798857632547288, 4.062127683382037, 0.00283289019738427}},
      {{-0.5, 0.25}, {-0.125, 4.764826776162035, -0.3333333333333333, 0.7951672353008665}},
      {many, {-0.00201, 0.0019601806127703897, -2.0098995075368737, 0.044455230457012364}}};
  for (const auto& [differences, expected] : cases) {
    const PairedTest actual = tested(differences);
    EXPECT_NEAR(actual.difference, expected.difference, 1e-12);
    EXPECT_NEAR(actual.margin, expected.margin, 1e-9);
    EXPECT_NEAR(actual.t, expected.t, 1e-9);
    EXPECT_NEAR(actual.p, expected.p, 1e-9);
  }
}

TEST(PairedTest, CopesWithoutVariance) {
  EXPECT_EQ(tested({0, 0, 0}).p, 1);
  EXPECT_EQ(tested({0.5, 0.5, 0.5}).p, 0);
  EXPECT_FALSE(paired_test(std::vector{0.5}));
}

TEST(Holm, ScalesByRankAndKeepsTheOrder) {
  EXPECT_THAT(holm_adjusted(std::vector{0.04, 0.01, 0.6, 0.035, 0.7}),
              ElementsAre(DoubleEq(0.14), DoubleEq(0.05), 1, DoubleEq(0.14), 1));
}

// A negative score stands for a run that diverged.
VariantResult variant(const std::vector<double>& validation_scores, std::vector<double> gains) {
  VariantResult result{.gains = std::move(gains)};
  for (const double score : validation_scores) {
    result.runs.push_back(score < 0
                              ? RunResult{.failure = "diverged"}
                              : RunResult{.figures = {{kValidation, score}, {kTested, 1 - score}}});
  }
  return result;
}

TEST(Conclusion, ChoosesOnValidationAndNeverByLuckySeeds) {
  const std::vector<Query> targets{{0, 1}, {1, 3}};
  Results results{.variants = {variant({0.1, 0.1}, {1, 1}), variant({0.2, 0.3}, {0, 0}),
                               variant({0.9, -1}, {1, 0}), variant({-1, -1}, {})}};
  conclude(results, targets);
  EXPECT_EQ(results.best, 1);
  EXPECT_EQ(results.reference, 0);
  EXPECT_FALSE(results.variants[3].test);

  results.plan.swept_key = "lr";
  conclude(results, targets);
  EXPECT_EQ(results.reference, 1);
  EXPECT_FALSE(results.variants[1].test);
}

TEST(Conclusion, CountsEachUserOnce) {
  const std::vector<Query> targets{{0, 1}, {0, 2}, {0, 3}, {1, 5}};
  Results results{.variants = {variant({0.1}, {0, 0, 0, 0}), variant({0.1}, {1, 1, 1, 0}),
                               variant({0.1}, {0, 0, 0, 0})}};
  conclude(results, targets);
  // The users' residuals are ±0.75, so the standard error is √(2 × 1.125) / 4 = 0.375. Then t = 2,
  // with one degree of freedom: Cauchy's distribution.
  const PairedTest test = results.variants[1].test.value_or(PairedTest{});
  EXPECT_DOUBLE_EQ(test.difference, 0.75);
  EXPECT_NEAR(test.p, 1 - 2 * std::atan(2) / M_PI, 1e-12);
  EXPECT_DOUBLE_EQ(results.variants[1].adjusted_p, 2 * test.p);
}

}  // namespace
}  // namespace hyperclr::study
