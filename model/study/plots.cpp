#include "model/study/plots.h"

#include "model/report/slices.h"
#include "model/study/tables.h"

namespace hyperclr::study {
namespace {

using namespace report;

// Calls `visit` with each variant's name, colour and result.
template <class Visit>
void for_each_variant(const Findings& findings, Visit visit) {
  for (int32_t v = 0; v < std::ssize(findings.results); ++v) {
    visit(findings.plan.variants[v].name, v, findings.results[v]);
  }
}

std::string sweep_plot(const Findings& findings) {
  const std::string& key = findings.plan.swept_key;
  Chart chart{"NDCG@10, full ranking", key, {{"test", 0}, {"validation", kGrey}}};
  for_each_variant(findings, [&](const std::string& name, int32_t v, const VariantResult& result) {
    chart.categories.push_back(
        {name.substr(key.size() + 1), result.scored_runs() == 0 ? "diverged" : ""});
    for (size_t s = 0; const char* figure : {kTested, kValidation}) {
      if (const auto score = result.figure(figure)) {
        chart.series[s++].points.push_back(
            {static_cast<double>(v), score->mean, score->deviation.value_or(0)});
      }
    }
  });
  return line_chart(chart);
}

std::string score_plot(const Findings& findings) {
  std::vector<Estimate> scores;
  for_each_variant(findings, [&](const std::string& name, int32_t v, const VariantResult& result) {
    if (const auto score = result.figure(kTested)) {
      scores.push_back({name, v, score->mean, score->deviation.value_or(0)});
    }
  });
  const auto popularity = find_figure(findings.popularity, kTested);
  if (popularity && shows_popularity(findings))
    scores.push_back({"popularity", kGrey, *popularity});
  const bool one_seed = findings.results[0].runs.size() == 1;
  return interval_chart("Test NDCG@10, full ranking",
                        one_seed ? "One seed" : "Mean ± standard deviation over seeds", scores);
}

// Empty if nothing was tested.
std::string difference_plot(const Findings& findings) {
  std::vector<Estimate> differences;
  for_each_variant(findings, [&](const std::string& name, int32_t v, const VariantResult& result) {
    if (result.test) differences.push_back({name, v, result.test->difference, result.test->margin});
  });
  if (!findings.reference || differences.empty()) return {};
  return interval_chart("Difference from " + findings.plan.variants[*findings.reference].name,
                        "Test NDCG@10, with its 95% interval over users", differences);
}

// Each epoch moves along the axis by its `length`.
std::string learning_plot(const Findings& findings, const char* x_label,
                          double (*length)(const EpochReport&)) {
  Chart chart{"Validation NDCG@10, first seed", x_label};
  for_each_variant(findings, [&](const std::string& name, int32_t v, const VariantResult& result) {
    Series series{name, v};
    for (double x = 0; const EpochReport& epoch : result.runs[0].epochs) {
      series.points.push_back({x += length(epoch), epoch.valid_ndcg});
    }
    if (!series.points.empty()) chart.series.push_back(series);
  });
  return line_chart(chart);
}

std::string slice_plot(const Findings& findings, const Slicing& slicing) {
  Chart chart = slicing.chart;
  for_each_variant(findings, [&](const std::string& name, int32_t v, const VariantResult& result) {
    if (result.scored_runs() > 0) chart.series.push_back({name, v, slicing.scores(result.gains)});
  });
  if (shows_popularity(findings)) {
    chart.series.push_back({"popularity", kGrey, slicing.scores(findings.popularity_gains)});
  }
  return chart.series.size() <= 5 ? bar_chart(chart) : line_chart(chart);
}

}  // namespace

Plots plots_of(const Findings& findings, const Dataset& data) {
  const bool swept = !findings.plan.swept_key.empty();
  const auto once = [](const EpochReport&) { return 1.; };
  const auto seconds = [](const EpochReport& epoch) { return epoch.train_seconds; };
  Plots plots{.scores = {{"scores", swept ? sweep_plot(findings) : score_plot(findings)}},
              .learning = {{"by_epoch", learning_plot(findings, "Epoch", once)},
                           {"by_time", learning_plot(findings, "Seconds of training", seconds)}}};
  if (const std::string svg = difference_plot(findings); !svg.empty()) {
    plots.scores.push_back({"differences", svg});
  }
  for (const Slicing& slicing : slice_test_targets(data, findings.tested.targets)) {
    plots.slices.push_back({slicing.name, slice_plot(findings, slicing)});
  }
  return plots;
}

}  // namespace hyperclr::study
