#include "model/study/tables.h"

#include <fmt/format.h>

#include "model/data/read/write.h"
#include "model/report/sections.h"

namespace hyperclr::study {
namespace {

using report::Cell;
using report::Row;
using report::score_text;
using report::Table;

struct Column {
  std::string heading;
  std::string figure;
  std::string (*text)(double) = score_text;
};

Cell name_cell(const VariantResult& result) {
  if (result.diverged_runs() == 0) return {result.name};
  if (result.scored_runs() == 0) return {result.name, "(diverged)"};
  return {result.name,
          fmt::format("({} of {} diverged)", result.diverged_runs(), result.runs.size())};
}

Cell figure_cell(const std::optional<Summary>& figure, const Column& column) {
  if (!figure) return {"–"};
  return {column.text(figure->mean),
          figure->deviation ? "±" + column.text(*figure->deviation) : ""};
}

// A row for each variant.
Table table_of(const Results& results, const std::string& title, const std::string& note,
               const std::vector<Column>& columns) {
  const size_t seeds = results.variants[0].runs.size();
  Table table{title,
              note + (seeds == 1 ? " One seed."
                                 : fmt::format(" Mean ± standard deviation over {} seeds.", seeds)),
              {"Variant"}};
  for (const Column& column : columns) table.header.push_back(column.heading);
  for (size_t v = 0; const VariantResult& result : results.variants) {
    Row& row = table.rows.emplace_back(Row{{name_cell(result)}, v++ == results.best});
    for (const Column& column : columns) {
      row.cells.push_back(figure_cell(result.figure(column.figure), column));
    }
  }
  if (results.best) table.note += " Bold has the best full NDCG@10 on validation.";
  return table;
}

Table score_table(const Results& results, const std::string& title, const char* note,
                  const std::string& ranking) {
  const std::string test = "test." + ranking;
  const std::vector<Column> columns{{"NDCG@10", test + ".ndcg@10"},
                                    {"HR@10", test + ".hr@10"},
                                    {"HR@1", test + ".hr@1"},
                                    {"MRR", test + ".mrr"},
                                    {"Valid NDCG@10", "valid." + ranking + ".ndcg@10"}};
  Table table = table_of(results, title + ", test", note, columns);
  if (!results.shows_popularity()) return table;
  Row& row = table.rows.emplace_back(Row{{{"popularity"}}});
  for (const Column& column : columns) {
    const auto score = find_figure(results.popularity, column.figure);
    row.cells.push_back({score ? score_text(*score) : ""});
  }
  return table;
}

// Of the first scored run. All runs have the same split, and so the same figures.
std::vector<std::string> figure_names(const Results& results) {
  std::vector<std::string> names;
  for (const VariantResult& result : results.variants) {
    for (const RunResult& run : result.runs) {
      for (const auto& [name, value] : run.figures) names.push_back(name);
      if (!names.empty()) return names;
    }
  }
  return names;
}

std::string next_cell(std::optional<double> value) {
  return value ? fmt::format(",{}", *value) : ",";
}

}  // namespace

Table full_table(const Results& results) {
  Table table = score_table(results, report::kFullRanking, report::kFullRankingNote, "full");
  if (!results.reference || results.variants.size() == 1) return table;
  table.header.insert(table.header.end(), {"Difference", "p"});
  table.note += fmt::format(
      " The difference is in test NDCG@10, from {}. p is of a paired t-test over users, with "
      "Holm's correction; it does not cover the spread between seeds.",
      results.variants[*results.reference].name);
  for (size_t v = 0; const VariantResult& result : results.variants) {
    std::vector<Cell>& cells = table.rows[v++].cells;
    if (!result.test) continue;
    const double difference = result.test->difference;
    cells.push_back({(difference < 0 ? "−" : "+") + score_text(std::abs(difference))});
    cells.push_back(
        {result.adjusted_p < 0.001 ? "<0.001" : fmt::format("{:.3f}", result.adjusted_p)});
  }
  for (Row& row : table.rows) row.cells.resize(table.header.size());
  return table;
}

Table shortlist_table(const Results& results) {
  return score_table(results, report::kShortlistRanking, report::kShortlistRankingNote, "sampled");
}

Table cost_table(const Results& results) {
  const auto count = [](double epochs) {
    return fmt::format("{:g}", std::round(10 * epochs) / 10);
  };
  return table_of(results, "Cost", "Times are as each run recorded them.",
                  {{"Epochs", "epochs", count},
                   {"Best epoch", "best_epoch", count},
                   {"One epoch", "seconds.epoch", report::seconds_text},
                   {"Whole run", "seconds.total", report::seconds_text}});
}

std::string summary_csv(const Results& results) {
  const std::vector<std::string> names = figure_names(results);
  std::string text = "variant,seeds,diverged,best,reference,difference,margin,t,p,p_holm";
  for (const std::string& name : names) text += fmt::format(",{0},{0}.sd", name);
  for (size_t v = 0; v < results.variants.size(); ++v) {
    const VariantResult& result = results.variants[v];
    text += fmt::format("\n{},{},{},{},{}", spreadsheet_cell(result.name), result.runs.size(),
                        result.diverged_runs(), v == results.best, v == results.reference);
    const auto& test = result.test;
    text += test ? fmt::format(",{},{},{},{},{}", test->difference, test->margin, test->t, test->p,
                               result.adjusted_p)
                 : ",,,,,";
    for (const std::string& name : names) {
      const auto figure = result.figure(name);
      text += figure ? next_cell(figure->mean) + next_cell(figure->deviation) : ",,";
    }
  }
  return text + '\n';
}

std::string runs_csv(const Results& results) {
  const std::vector<std::string> names = figure_names(results);
  std::string text = "variant,seed,failure";
  for (const std::string& name : names) text += ',' + name;
  for (const VariantResult& result : results.variants) {
    for (const RunResult& run : result.runs) {
      text += fmt::format("\n{},{},{}", spreadsheet_cell(result.name), run.seed,
                          spreadsheet_cell(run.failure));
      for (const std::string& name : names) text += next_cell(find_figure(run.figures, name));
    }
  }
  return text + '\n';
}

}  // namespace hyperclr::study
