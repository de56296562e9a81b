// What a study's runs showed.
#pragma once

#include <algorithm>

#include "model/study/plan.h"
#include "model/study/statistics.h"
#include "model/train/trainer.h"

namespace hyperclr::study {

// Numbers by their place in metrics.json, such as "test.full.hr@10", in that file's order.
using Figures = std::vector<std::pair<std::string, double>>;

// The figure that chooses the best variant, and the one that is tested.
inline constexpr const char* kValidation = "valid.full.ndcg@10";
inline constexpr const char* kTested = "test.full.ndcg@10";

// Takes all or part of metrics.json.
Figures figures_of(const nlohmann::ordered_json& metrics);
std::optional<double> find_figure(const Figures& figures, std::string_view name);

struct RunResult {
  int32_t seed = 0;
  std::string failure;  // why it diverged, which leaves it without figures
  Figures figures;
  std::vector<EpochReport> epochs;
};

struct VariantResult {
  std::string name;
  Settings asked;
  std::vector<RunResult> runs;
  // For each test target, its gain in full NDCG@10: the mean over the scored runs.
  std::vector<double> gains;
  // Of the first scored run, if there is one.
  Settings settings;
  std::vector<ExampleList> examples;
  // Against the reference.
  std::optional<PairedTest> test;
  double adjusted_p = 1;

  int64_t scored_runs() const { return std::ranges::count(runs, "", &RunResult::failure); }
  int64_t diverged_runs() const { return std::ssize(runs) - scored_runs(); }
  // Over the scored runs; none if there is none.
  std::optional<Summary> figure(std::string_view path) const;
};

struct Results {
  Plan plan;
  UserSubset tested;
  std::vector<VariantResult> variants;  // in the plan's order
  Figures popularity;                   // on the test targets
  std::vector<double> popularity_gains;
  // None if every run diverged.
  std::optional<size_t> best;  // on validation
  std::optional<size_t> reference;

  // Beside the variants, unless it is one of them.
  bool shows_popularity() const {
    return std::ranges::count(variants, "popular", &VariantResult::name) == 0;
  }
};

// Chooses the best variant and the reference, and tests the others against the reference.
void conclude(Results& results, std::span<const Query> test_targets, const Protocol& protocol = {});

}  // namespace hyperclr::study
