#include <nlohmann/json.hpp>

#include <cmath>

#include "model/report/chart.h"
#include "model/report/table.h"
#include "tests/study/study_fixture.h"

namespace hyperclr::model_tests {
namespace {

class Reports : public StudyFixture {
 protected:
  int evaluate(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_eval", "run --device cpu " + arguments);
  }

  static std::string between(const std::string& text, const char* from, const char* to) {
    const size_t start = text.find(from);
    return text.substr(start, text.find(to, start) - start);
  }
};

TEST_F(Reports, HaveTheScoresOfTheEvaluator) {
  ASSERT_EQ(train_briefly("--out run --no-refit"), 0) << err;
  const std::string text = page_text("run/report.html");
  ASSERT_EQ(evaluate("--json --ranks ranks.csv"), 0) << err;
  const auto scores = nlohmann::json::parse(out);
  for (const auto& [row, key] : {std::pair{"Model", "model"}, {"Popularity", "popularity"}}) {
    for (const char* ranking : {"full", "sampled"}) {
      std::string expected = fmt::format("{}, test\n", row);
      for (const char* name : {"ndcg@10", "hr@10", "mrr", "hr@1"}) {
        expected += fmt::format("{:.4f}\n", scores[key][ranking][name].get<double>());
      }
      EXPECT_THAT(text, HasSubstr(expected));
    }
  }

  // Twelve users have histories of 4 or 5 events: the first group.
  double gain = 0;
  const auto targets = csv("ranks.csv");
  for (const Record& target : targets) {
    const int rank = std::stoi(target.at("rank"));
    if (std::stoi(target.at("position")) <= 6 && rank <= 10) gain += 1 / std::log2(rank + 1);
  }
  EXPECT_THAT(between(text, "by history length", "by item popularity"),
              AllOf(HasSubstr("\n4–5\n12\n"),
                    HasSubstr(fmt::format("\npopularity\nmodel: {:.4f}\n", gain / 12))));
  EXPECT_THAT(between(text, "User\nu5\n", "Recommended"),
              HasSubstr(fmt::format("Chose next\n{}\nRank {} of 37", targets[5].at("item"),
                                    targets[5].at("rank"))));
}

TEST_F(Reports, ShowTheModelFromBeforeItsRefit) {
  ASSERT_EQ(train_briefly("--out scored --no-refit"), 0) << err;
  ASSERT_EQ(train_briefly("--out refitted"), 0) << err;
  const std::string refitted = page_text("refitted/report.html");
  EXPECT_THAT(refitted, HasSubstr("before its refit"));
  EXPECT_EQ(between(refitted, "Full ranking", "As trained"),
            between(page_text("scored/report.html"), "Full ranking", "As trained"));
}

TEST_F(Reports, AreAddedToAnEarlierReleasesFolderButReplaceNoOnesFile) {
  fs::copy(HYPERCLR_FORMAT1 "/run", folder / "run");
  write("mine", "run/report.html");
  expect_failure(train_briefly("--out run --overwrite"), 1, "report.html");
  EXPECT_EQ(contents(folder / "run/report.html"), "mine");
  fs::remove(folder / "run/report.html");
  ASSERT_EQ(train_briefly("--out run --overwrite"), 0) << err;
  EXPECT_THAT(page_text("run/report.html"), HasSubstr("40 users, 37 items"));
}

TEST_F(Reports, ChartFlatHugeAndMissingValues) {
  for (const auto& points : std::vector<std::vector<report::Point>>{
           {}, {{1, 0}}, {{1, 3e38}, {2, 3e38}}, {{1, 1e-300}, {1e6, 1e38}}}) {
    write(report::line_chart({"\"a\" < b\xff", "x", {{"y", 0, points}}}), "chart.svg");
    const auto lines = split(page_text("chart.svg"));
    EXPECT_EQ(lines.at(0), "\"a\" < b\\xff");
    EXPECT_LT(lines.size(), 20);
  }
}

TEST(Tables, KeepTheirCellsAsText) {
  const report::Table table{"50% & up", "", {"a|b", "p"}, {{{{"[x_y]\\"}, {"<1", "±2"}}, true}}};
  EXPECT_THAT(report::markdown(table), HasSubstr(R"(| a\|b           |          p |
| -------------- | ---------: |
| **\[x\_y\]\\** | **\<1** ±2 |)"));
  EXPECT_THAT(
      report::latex(table),
      AllOf(HasSubstr(R"(\caption{50\% \& up)"), HasSubstr(R"(a\textbar{}b)"),
            HasSubstr(R"(\textbf{{[}x\_y]\textbackslash{}} & \textbf{\textless{}1} $\pm$2)")));
}

}  // namespace
}  // namespace hyperclr::model_tests
