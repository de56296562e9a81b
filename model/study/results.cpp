#include "model/study/results.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace hyperclr::study {
namespace {

// A variant that diverged with some seeds has kept only its lucky ones, so it comes after all
// others.
std::optional<size_t> best_on_validation(std::span<const VariantResult> variants) {
  std::optional<size_t> best;
  std::pair best_merit(false, -1.);
  for (size_t v = 0; v < variants.size(); ++v) {
    const auto score = variants[v].figure(kValidation);
    if (!score) continue;
    const std::pair merit(variants[v].diverged_runs() == 0, score->mean);
    if (merit <= best_merit) continue;
    best = v;
    best_merit = merit;
  }
  return best;
}

// One user's targets are not independent, so each user gives one value. With d the difference at a
// target, w its weight and m the weighted mean, that is m + (users / Σ w) Σ w (d - m). These have
// the mean m too, and their standard error is m's cluster-robust one.
std::vector<double> differences_by_user(std::span<const double> gains,
                                        std::span<const double> reference,
                                        std::span<const Query> targets, const Protocol& protocol) {
  const std::vector<double> weights = weights_of(protocol, targets);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.);
  double mean = 0;
  for (size_t t = 0; t < targets.size(); ++t)
    mean += weights[t] * (gains[t] - reference[t]) / total;
  std::vector<double> users;
  for (size_t t = 0; t < targets.size(); ++t) {
    if (t == 0 || targets[t].user != targets[t - 1].user) users.push_back(0);
    users.back() += weights[t] * (gains[t] - reference[t] - mean);
  }
  for (double& user : users) user = mean + user * static_cast<double>(users.size()) / total;
  return users;
}

}  // namespace

Figures figures_of(const nlohmann::ordered_json& metrics) {
  Figures figures;
  const auto flat = metrics.flatten();
  for (const auto& [path, value] : flat.items()) {
    std::string name = path.substr(1);
    std::ranges::replace(name, '/', '.');
    if (value.is_number()) figures.emplace_back(name, value.get<double>());
  }
  return figures;
}

std::optional<double> find_figure(const Figures& figures, std::string_view name) {
  const auto found = std::ranges::find(figures, name, &Figures::value_type::first);
  return found == figures.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Summary> VariantResult::figure(std::string_view path) const {
  std::vector<double> values;
  for (const RunResult& run : runs) {
    if (const auto value = find_figure(run.figures, path)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(summary_of(values));
}

void conclude(Results& results, std::span<const Query> test_targets, const Protocol& protocol) {
  std::vector<VariantResult>& variants = results.variants;
  results.best = best_on_validation(variants);
  if (!results.best) return;
  const bool first_leads = results.plan.swept_key.empty() && variants[0].scored_runs() > 0;
  results.reference = first_leads ? 0 : *results.best;
  const VariantResult& reference = variants[*results.reference];

  std::vector<double> p_values;
  for (VariantResult& result : variants) {
    result.test.reset();
    if (&result == &reference || result.scored_runs() == 0) continue;
    result.test =
        paired_test(differences_by_user(result.gains, reference.gains, test_targets, protocol));
    if (result.test) p_values.push_back(result.test->p);
  }
  const std::vector<double> adjusted = holm_adjusted(p_values);
  for (size_t next = 0; VariantResult& result : variants) {
    if (result.test) result.adjusted_p = adjusted[next++];
  }
}

}  // namespace hyperclr::study
