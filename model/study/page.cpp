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

void add_headline(Page& page, const Results& results, size_t best) {
  const VariantResult& result = results.variants[best];
  const auto score = [&](const char* name, const char* figure) {
    return beside_popularity(name, result.figure(figure).value_or(Summary{}).mean,
                             find_figure(results.popularity, figure).value_or(0));
  };
  page.headline({{"Best on validation", result.name,
                  "of " + counted(std::ssize(results.variants), "variant")},
                 score("Its test NDCG@10", kTested),
                 score("Its test HR@10", "test.full.hr@10"),
                 {"Runs", std::to_string(results.variants.size() * result.runs.size()),
                  counted(std::ssize(result.runs), "seed") + " for each variant"}});
}

void add_failures(Page& page, const Results& results) {
  for (const VariantResult& result : results.variants) {
    const auto first =
        std::ranges::find_if_not(result.runs, &std::string::empty, &RunResult::failure);
    if (first == result.runs.end()) continue;
    page.warning(fmt::format("{} diverged in {} of {}, which no score includes. With seed {}, {}.",
                             result.name, result.diverged_runs(),
                             counted(std::ssize(result.runs), "run"), first->seed, first->failure));
  }
}

void add_settings(Page& page, const Results& results) {
  std::vector<std::vector<Fact>> variants;
  variants.reserve(results.variants.size());
  for (const VariantResult& result : results.variants) {
    variants.push_back(setting_facts(result.settings, result.asked));
  }
  std::vector<Fact> shared = variants[0];
  for (const auto& facts : variants) {
    std::erase_if(shared, [&](const Fact& fact) { return std::ranges::count(facts, fact) == 0; });
  }
  page.section("Settings", "Those marked auto are as they came out for the first scored seed.");
  for (size_t v = 0; v < variants.size(); ++v) {
    std::erase_if(variants[v],
                  [&](const Fact& fact) { return std::ranges::count(shared, fact) > 0; });
    if (!variants[v].empty()) page.facts(results.variants[v].name, variants[v]);
  }
  page.facts("Every variant", shared);
}

}  // namespace

std::string study_report(const Results& results, const Inputs& inputs, const Plots& plots) {
  const Plan& plan = results.plan;
  Page page("Study", plan.title, describe_data(inputs.data));
  if (results.best) add_headline(page, results, *results.best);
  add_failures(page, results);
  page.section("Scores", describe_protocol(inputs.data, results.tested,
                                           plan.variants[0].settings.filter_seen) +
                             ' ' + plan.summary);
  add_plots(page, plots.scores);
  page.tables({full_table(results), shortlist_table(results)});
  page.section("Learning", kCurveNote);
  add_plots(page, plots.learning);
  page.tables({cost_table(results)});
  page.section("Where each does well", "Full ranking, for groups of the test targets.");
  add_plots(page, plots.slices);
  if (const auto best = results.best) {
    add_examples(page, plan.variants[*best].name, results.variants[*best].examples, inputs.data.log,
                 inputs.catalog.titles);
  }
  add_settings(page, results);
  return page.html();
}

}  // namespace hyperclr::study
