#include "model/study/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/base/text.h"
#include "model/report/sections.h"
#include "model/study/tables.h"

namespace hyperclr::study {
namespace {

using namespace report;

void add_plots(Page& page, const std::vector<Plot>& plots) {
  std::vector<std::string> svgs(plots.size());
  std::ranges::transform(plots, svgs.begin(), &Plot::svg);
  page.charts(svgs);
}

void add_headline(Page& page, const Findings& findings, size_t best) {
  const VariantResult& result = findings.results[best];
  const auto score = [&](const char* name, const char* figure) {
    return Fact{name, score_text(result.figure(figure).value_or(Summary{}).mean),
                "popularity " + score_text(find_figure(findings.popularity, figure).value_or(0))};
  };
  page.headline({{"Best on validation", findings.plan.variants[best].name,
                  "of " + counted(std::ssize(findings.results), "variant")},
                 score("Its test NDCG@10", kTested),
                 score("Its test HR@10", "test.full.hr@10"),
                 {"Runs", std::to_string(findings.results.size() * result.runs.size()),
                  counted(std::ssize(result.runs), "seed") + " for each variant"}});
}

void add_failures(Page& page, const Findings& findings) {
  for (size_t v = 0; v < findings.results.size(); ++v) {
    const VariantResult& result = findings.results[v];
    const auto first =
        std::ranges::find_if_not(result.runs, &std::string::empty, &RunResult::failure);
    if (first == result.runs.end()) continue;
    page.warning(fmt::format("{} diverged in {} of {}, which no score includes. With seed {}, {}.",
                             findings.plan.variants[v].name,
                             std::ssize(result.runs) - result.scored_runs(),
                             counted(std::ssize(result.runs), "run"), first->seed, first->failure));
  }
}

void add_settings(Page& page, const Findings& findings) {
  std::vector<std::vector<Fact>> variants;
  variants.reserve(findings.results.size());
  for (size_t v = 0; v < findings.results.size(); ++v) {
    variants.push_back(
        setting_facts(findings.results[v].settings, findings.plan.variants[v].settings));
  }
  std::vector<Fact> shared = variants[0];
  for (const auto& facts : variants) {
    std::erase_if(shared, [&](const Fact& fact) { return std::ranges::count(facts, fact) == 0; });
  }
  page.section("Settings",
               "Those marked auto are shown as they came out for the first seed that "
               "was scored.");
  for (size_t v = 0; v < variants.size(); ++v) {
    std::erase_if(variants[v],
                  [&](const Fact& fact) { return std::ranges::count(shared, fact) > 0; });
    if (!variants[v].empty()) page.facts(findings.plan.variants[v].name, variants[v]);
  }
  page.facts("Every variant", shared);
}

}  // namespace

std::string study_report(const Findings& findings, const Inputs& inputs, const Plots& plots) {
  const Plan& plan = findings.plan;
  Page page("Study", plan.title, describe_data(inputs.data));
  if (findings.best) add_headline(page, findings, *findings.best);
  add_failures(page, findings);
  page.section("Scores", describe_protocol(inputs.data, findings.tested,
                                           plan.variants[0].settings.filter_seen) +
                             ' ' + plan.summary);
  add_plots(page, plots.scores);
  page.tables({full_table(findings), sampled_table(findings)});
  page.section("Learning", kCurveNote);
  add_plots(page, plots.learning);
  page.tables({cost_table(findings)});
  page.section("Where each does well", "Full ranking, for groups of the test targets.");
  add_plots(page, plots.slices);
  if (const auto best = findings.best) {
    add_samples(page, plan.variants[*best].name, findings.results[*best].samples, inputs.data.log,
                inputs.catalog.titles);
  }
  add_settings(page, findings);
  return page.html();
}

}  // namespace hyperclr::study
