#include "model/study/folder.h"

#include <fmt/format.h>

#include <ostream>

#include "include/hyperclr/errors.h"
#include "model/base/files.h"
#include "model/base/phrase.h"
#include "model/run/layout.h"
#include "model/study/page.h"
#include "model/study/tables.h"

namespace hyperclr::study {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMark = ".hyperclr-study";
constexpr const char* kSummary = "summary.csv";
constexpr const char* kRuns = "runs.csv";
constexpr const char* kMarkdown = "tables.md";
constexpr const char* kLatex = "tables.tex";
constexpr const char* kPlots = "plots";

void save(const fs::path& file, std::string_view bytes) {
  StagedFile(file, [&](std::ostream& out) { out << bytes; }).commit();
}

}  // namespace

fs::path run_folder(const fs::path& study, const std::string& variant, int32_t seed) {
  return study / "runs" / variant / fmt::format("seed-{}", seed);
}

void check_folder(const fs::path& study) {
  if (study.empty()) throw UsageError(phrase("`out` is empty; name a folder"));
  if (exists(study / kMark)) return;
  // The last two tell of a run's folder, which must hold nothing else.
  for (const char* name : {kSummary, kRuns, kMarkdown, kLatex, kPlots, layout::kReport,
                           layout::kModel, layout::kCheckpoint}) {
    if (!exists(study / name)) continue;
    layout::fail(study, phrase("it holds {}, which no study wrote; choose another `out`", name));
  }
}

void claim_folder(const fs::path& study) {
  const OutputFolder folder(study);
  save(study / kMark, "hyperclr_study may replace the report, tables and plots in this folder.\n");
}

void write_results(const fs::path& study, const Results& results, const Inputs& inputs) {
  std::vector<std::string> markdown;
  std::vector<std::string> latex{"% Needs \\usepackage{booktabs,graphicx}.\n"};
  for (const auto& table : {full_table(results), shortlist_table(results), cost_table(results)}) {
    markdown.push_back(report::markdown(table));
    latex.push_back(report::latex(table));
  }
  save(study / kMarkdown, fmt::format("{}", fmt::join(markdown, "\n")));
  save(study / kLatex, fmt::format("{}", fmt::join(latex, "\n")));
  save(study / kSummary, summary_csv(results));
  save(study / kRuns, runs_csv(results));

  const Plots plots = plots_of(results, inputs.data);
  const auto plot_file = [&](const std::string& name) { return study / kPlots / (name + ".svg"); };
  const OutputFolder folder(study / kPlots);
  for (const char* name : kOptionalPlots) fs::remove(plot_file(name));
  for (const auto* group : {&plots.scores, &plots.learning, &plots.slices}) {
    for (const auto& [name, svg] : *group) save(plot_file(name), svg);
  }
  save(study / layout::kReport, study_report(results, inputs, plots));
}

}  // namespace hyperclr::study
