#include "model/report/run_report.h"

#include <fmt/format.h>

#include "model/evaluate/assessment.h"
#include "model/report/sections.h"
#include "model/report/slices.h"

namespace hyperclr::report {
namespace {

Table score_table(const char* title, const char* note, Metrics Evaluation::* ranking,
                  const Outcome::Scores& scores, const Evaluation& popularity) {
  const auto row = [&](const char* name, const Evaluation& evaluation, bool bold) {
    const Metrics& m = evaluation.*ranking;
    Row result{{{name}}, bold};
    for (const double score :
         {m.ndcg(10), m.hr(10), m.mrr(), m.hr(1), m.hr(5), m.hr(20), m.ndcg(5), m.ndcg(20)}) {
      result.cells.push_back({score_text(score)});
    }
    return result;
  };
  return {title,
          note,
          {"", "NDCG@10", "HR@10", "MRR", "HR@1", "HR@5", "HR@20", "NDCG@5", "NDCG@20"},
          {row("Model, test", scores.test, true), row("Popularity, test", popularity, false),
           row("Model, validation", scores.valid, false)}};
}

void add_learning_curves(Page& page, const Outcome& outcome, const Settings& asked) {
  page.section("Learning",
               fmt::format("Epoch {} was kept, for its score on validation. {}", outcome.best_epoch,
                           asked.prior_weight.chosen && !asked.blend ? "" : kCurveNote));
  const auto curve = [&](const char* title, int32_t colour, double EpochReport::* figure) {
    Series series{title, colour};
    for (const EpochReport& report : outcome.epochs) {
      series.points.push_back({static_cast<double>(report.epoch), report.*figure});
    }
    return line_chart({title, "Epoch", {series}, {}, outcome.best_epoch});
  };
  page.charts({curve("Validation NDCG@10", 0, &EpochReport::valid_ndcg),
               curve("Training loss", 1, &EpochReport::loss)});
}

void add_slices(Page& page, const Dataset& data, const Outcome::Scores& scores,
                std::span<const Rank> popularity) {
  page.section("Where it does well", "Full ranking, for groups of the test targets.");
  std::vector<std::string> charts;
  for (Slicing& slicing : slice_test_targets(data, scores.tested.targets)) {
    slicing.chart.series = {{"model", 0, slicing.scores(gains_of(scores.test_ranks))},
                            {"popularity", kGrey, slicing.scores(gains_of(popularity))}};
    charts.push_back(bar_chart(slicing.chart));
  }
  page.charts(charts);
}

}  // namespace

std::string run_report(const Dataset& data, std::span<const std::string> titles,
                       const Settings& asked, const Outcome& outcome, double seconds,
                       const std::string& hardware) {
  const Settings& settings = outcome.model.settings;
  Page page("Training run", settings.model, describe_data(data));
  if (!outcome.failure.empty()) page.warning("Training broke off: " + outcome.failure + ".");
  if (const auto& scores = outcome.scores) {
    const std::vector<Query>& targets = scores->tested.targets;
    const std::vector<Rank> ranks =
        popularity_ranks(data.log, data.split, targets, settings.filter_seen);
    const Evaluation popularity = summarize(data.log.histories, targets, ranks);
    page.headline(
        {beside_popularity("Test NDCG@10", scores->test.full.ndcg(10), popularity.full.ndcg(10)),
         beside_popularity("Test HR@10", scores->test.full.hr(10), popularity.full.hr(10)),
         {"Best epoch", std::to_string(outcome.best_epoch),
          fmt::format("of {}", outcome.epochs.size())},
         {"Time", seconds_text(seconds), hardware}});
    page.section("Scores",
                 describe_protocol(data, scores->tested, settings.filter_seen) +
                     (outcome.refitted ? " This page shows the model before its refit, in "
                                         "which it learned the held-out events too."
                                       : ""));
    page.tables(
        {score_table(kFullRanking, kFullRankingNote, &Evaluation::full, *scores, popularity),
         score_table(kShortlistRanking, kShortlistRankingNote, &Evaluation::shortlist, *scores,
                     popularity)});
    add_learning_curves(page, outcome, asked);
    add_slices(page, data, *scores, ranks);
    add_examples(page, "the scored model", scores->examples, data.log, titles);
  } else {
    add_learning_curves(page, outcome, asked);
  }
  page.section("Settings", "Those marked auto were chosen from the log, the device or validation.");
  page.facts("As trained", setting_facts(settings, asked));
  return page.html();
}

}  // namespace hyperclr::report
