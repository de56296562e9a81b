#include "model/report/run_report.h"

#include <fmt/format.h>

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

// A column for each part of the targets that there is.
Table rule_table(const Outcome::Scores& scores) {
  const auto parts_of = [](const Evaluation& all) {
    std::vector<std::pair<std::string, const Metrics*>> parts;
    if (all.repeated_targets.users() > 0) {
      parts = {{"New", &all.new_targets}, {"Repeated", &all.repeated_targets}};
    }
    parts.emplace_back("Unseen", &all.unseen_targets);
    for (const auto& [type, part] : all.by_type) parts.emplace_back(type, &part);
    std::erase_if(parts, [](const auto& part) { return part.second->users() == 0; });
    return parts;
  };
  Table table{
      "Beside the simple rules",
      "Test NDCG@10 with its 95% interval, and for parts of the targets: items that are new "
      "to their user or repeated, items that the model has never seen, and each type.",
      {"", "NDCG@10", "HR@10"}};
  const auto add_row = [&](const std::string& name, const Evaluation& all) {
    const auto [low, high] = interval_of(all.full.ndcg_by_user(10));
    Row row{{{name},
             {score_text(all.full.ndcg(10)), score_text(low) + " to " + score_text(high)},
             {score_text(all.full.hr(10))}},
            table.rows.empty()};
    for (const auto& [title, part] : parts_of(all))
      row.cells.push_back({score_text(part->ndcg(10))});
    table.rows.push_back(std::move(row));
  };
  add_row("Model", scores.test);
  for (const RuleScores& rule : scores.rules) add_row(rule.name, rule.scores);
  Row users{
      {{"Users"}, {count_text(scores.test.full.users())}, {count_text(scores.test.full.users())}}};
  for (const auto& [title, part] : parts_of(scores.test)) {
    table.header.push_back(title);
    users.cells.push_back({count_text(part->users())});
  }
  table.rows.push_back(std::move(users));
  return table;
}

void add_learning_curves(Page& page, const Outcome& outcome, const Settings& asked) {
  page.section("Learning", fmt::format("Epoch {} was kept, for its score on validation. {}",
                                       outcome.best_epoch, asked.blend ? kCurveNote : ""));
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
    slicing.chart.series = {
        {"model", 0, slicing.scores(gains_of(scores.tested.targets, scores.test_ranks))},
        {"popularity", kGrey, slicing.scores(gains_of(scores.tested.targets, popularity))}};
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
    const auto& [name, popularity, ranks] = scores->rules.front();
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
        {rule_table(*scores),
         score_table(kFullRanking, kFullRankingNote, &Evaluation::full, *scores, popularity),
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
