#include "model/study/plots.h"

#include "model/report/slices.h"

namespace hyperclr::study {
namespace {

using namespace report;

// Calls `visit` with each variant's colour and result.
template <class Visit>
void for_each_variant(const Results& results, Visit visit) {
  for (int32_t v = 0; const VariantResult& result : results.variants) visit(v++, result);
}

std::string sweep_plot(const Results& results) {
  const std::string& key = results.plan.swept_key;
  Chart chart{"NDCG@10, full ranking", key, {{"test", 0}, {"validation", kGrey}}};
  for_each_variant(results, [&](int32_t v, const VariantResult& result) {
    chart.categories.push_back(
        {result.name.substr(key.size() + 1), result.scored_runs() == 0 ? "diverged" : ""});
    for (size_t s = 0; const char* figure : {kTested, kValidation}) {
      if (const auto score = result.figure(figure)) {
        chart.series[s++].points.push_back(
            {static_cast<double>(v), score->mean, score->deviation.value_or(0)});
      }
    }
  });
  return line_chart(chart);
}

std::string score_plot(const Results& results) {
  std::vector<Estimate> scores;
  for_each_variant(results, [&](int32_t v, const VariantResult& result) {
    if (const auto score = result.figure(kTested)) {
      scores.push_back({result.name, v, score->mean, score->deviation.value_or(0)});
    }
  });
  const auto popularity = find_figure(results.popularity, kTested);
  if (popularity && results.shows_popularity())
    scores.push_back({"popularity", kGrey, *popularity});
  const bool one_seed = results.variants[0].runs.size() == 1;
  return interval_chart("Test NDCG@10, full ranking",
                        one_seed ? "One seed" : "Mean ± standard deviation over seeds", scores);
}

// Empty if nothing was tested.
std::string difference_plot(const Results& results) {
  std::vector<Estimate> differences;
  for_each_variant(results, [&](int32_t v, const VariantResult& result) {
    if (result.test)
      differences.push_back({result.name, v, result.test->difference, result.test->margin});
  });
  if (!results.reference || differences.empty()) return {};
  return interval_chart("Difference from " + results.variants[*results.reference].name,
                        "Test NDCG@10, with its 95% interval over users", differences);
}

// Each epoch moves along the axis by its `length`.
std::string learning_plot(const Results& results, const char* x_label,
                          double (*length)(const EpochReport&)) {
  Chart chart{"Validation NDCG@10, first seed", x_label};
  for_each_variant(results, [&](int32_t v, const VariantResult& result) {
    Series series{result.name, v};
    for (double x = 0; const EpochReport& epoch : result.runs[0].epochs) {
      series.points.push_back({x += length(epoch), epoch.valid_ndcg});
    }
    if (!series.points.empty()) chart.series.push_back(series);
  });
  return line_chart(chart);
}

std::string slice_plot(const Results& results, const Slicing& slicing) {
  Chart chart = slicing.chart;
  for_each_variant(results, [&](int32_t v, const VariantResult& result) {
    if (result.scored_runs() > 0)
      chart.series.push_back({result.name, v, slicing.scores(result.gains)});
  });
  if (results.shows_popularity()) {
    chart.series.push_back({"popularity", kGrey, slicing.scores(results.popularity_gains)});
  }
  return chart.series.size() <= 5 ? bar_chart(chart) : line_chart(chart);
}

}  // namespace

Plots plots_of(const Results& results, const Dataset& data) {
  const bool swept = !results.plan.swept_key.empty();
  const auto once = [](const EpochReport&) { return 1.; };
  const auto seconds = [](const EpochReport& epoch) { return epoch.train_seconds; };
  Plots plots{.scores = {{"scores", swept ? sweep_plot(results) : score_plot(results)}},
              .learning = {{"by_epoch", learning_plot(results, "Epoch", once)},
                           {"by_time", learning_plot(results, "Seconds of training", seconds)}}};
  if (const std::string svg = difference_plot(results); !svg.empty()) {
    plots.scores.push_back({"differences", svg});
  }
  for (const Slicing& slicing : slice_test_targets(data, results.tested.targets)) {
    plots.slices.push_back({slicing.name, slice_plot(results, slicing)});
  }
  return plots;
}

}  // namespace hyperclr::study
