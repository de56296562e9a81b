// Whole default runs on made-up shops: their scores must not mislead, nor their lists.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "kernels/common/random.h"
#include "model/run/folder.h"
#include "tests/model/program_fixture.h"

namespace hyperclr::model_tests {
namespace {

using Json = nlohmann::json;

class Shop : public ProgramFixture {
 protected:
  static constexpr int64_t kDay = 86'400;

  uint32_t below(uint32_t bound) { return Random(1, Draw::synth).below(bound, draws_++); }

  void add(const auto& user, const auto& item, int64_t second, std::string_view type = "buy") {
    rows_ += fmt::format("{},{},{},{}\n", user, item, 1'700'000'000 + second, type);
  }

  // Each touches five random items of 300, one a day from a random day on.
  void add_browsers(int users, int first_day = 0, int days = 20, std::string_view prefix = "u") {
    for (int user = 0; user < users; ++user) {
      const int64_t start = first_day * kDay + below(days * kDay);
      for (int day = 0; day < 5; ++day)
        add(fmt::format("{}{}", prefix, user), below(300), start + day * kDay);
    }
  }

  void add_subscribers(int users) {
    for (int event = 0; event < 22 * users; ++event) {
      add(fmt::format("s{}", event % users), "coffee", event / users * kDay);
    }
  }

  // Trains on the events that were added since the last call, and returns metrics.json.
  Json run(const std::string& options = "") {
    write("user_id,item_id,timestamp,event\n" + std::exchange(rows_, {}), "log.csv");
    EXPECT_EQ(train("log.csv --out run --overwrite --epochs 3 --set dim=16 " + options), 0) << err;
    return Json::parse(contents(folder / "run/metrics.json"));
  }

  std::vector<std::string> list(const std::string& options) {
    EXPECT_EQ(recommend("run --json " + options), 0) << err;
    std::vector<std::string> items;
    const Json answer = Json::parse(out);
    for (const Json& entry : answer["items"]) items.push_back(entry["item"]);
    return items;
  }

  // Each order is the four parts of one of 50 kits.
  void add_kit_orders() {
    for (int order = 0; order < 900; ++order) {
      const uint32_t kit = below(50);
      const uint32_t first = below(4);
      for (uint32_t part = 0; part < 4; ++part) {
        add(order % 300, fmt::format("k{}_{}", kit, (first + part) % 4),
            order * 600 + order % 7 * kDay);
      }
    }
  }

 private:
  std::string rows_;
  uint32_t draws_ = 0;
};

TEST_F(Shop, ABasketIsNeverItsOwnInputAndIsCompletedOnRequest) {
  add_kit_orders();
  EXPECT_LT(run()["test"]["full"]["hr@10"], 0.25);
  EXPECT_THAT(list("--together k7_0 k7_2 -k 2"), testing::UnorderedElementsAre("k7_1", "k7_3"));
  expect_failure(recommend("run --together k7_0 --user 1"), 2, "excludes");
}

TEST_F(Shop, AnyModelCompletesBaskets) {
  add_kit_orders();
  run("--model sasrec");
  EXPECT_THAT(list("--together k7_0 -k 3"), testing::UnorderedElementsAre("k7_1", "k7_2", "k7_3"));
}

TEST_F(Shop, RowsThatStandTwiceAreNotedAndEarnNothing) {
  for (int event = 0; event < 1000; ++event) {
    const uint32_t item = below(300);
    for (int twice = 0; twice < 2; ++twice) add(event % 200, item, event * 60);
  }
  EXPECT_LT(run()["test"]["full"]["hr@10"], 0.15);
  EXPECT_THAT(err, HasSubstr("50% of the events double another"));
}

TEST_F(Shop, AFunnelIsScoredByTypeBesideTheRules) {
  for (int visit = 0; visit < 900; ++visit) {
    const uint32_t item = below(400);
    for (int step = 0; const char* type : {"view", "cart", "purchase"}) {
      add(visit % 300, item, visit * 600 + step++, type);
    }
  }
  const Json metrics = run();
  const Json& by_type = metrics["test"]["full_by_type"];
  EXPECT_LT(by_type["view"]["hr@10"], 0.1);
  EXPECT_GT(by_type["purchase"]["ndcg@10"], 0.95);
  EXPECT_EQ(metrics["rules"]["recently-seen"]["full_by_type"]["purchase"]["ndcg@10"], 1);
  EXPECT_THAT(out,
              AllOf(HasSubstr("recently-seen"), HasSubstr("purchase"), HasSubstr("95% interval")));
  EXPECT_THAT(contents(folder / "run/report.html"), HasSubstr("recently-seen"));
}

TEST_F(Shop, ABotWeighsAsOneUser) {
  add_browsers(600);
  for (int event = 0; event < 1200; ++event) add("bot", event % 2, 12 * kDay + event * 800);
  const Json test = run()["test"]["full"];
  EXPECT_LT(test["hr@10"], 0.15);
  EXPECT_GT(test["users"], 50);
  EXPECT_LT(test["interval"][0], test["ndcg@10"]);
  EXPECT_THAT(err, HasSubstr("User 'bot'"));
}

TEST_F(Shop, EachRuleScoresAsItsModelDoes) {
  for (const std::string rule :
       {"popular", "trending", "co-visits", "buy-again", "recently-seen"}) {
    add_browsers(300);
    add_subscribers(9);
    const Json metrics = run("--model " + rule);
    EXPECT_NEAR(metrics["test"]["full"]["ndcg@10"], metrics["rules"][rule]["ndcg@10"], 1e-9)
        << rule;
  }
}

TEST_F(Shop, SubscribersGetTheirCoffeeHoweverFewAndAfterAQuietNight) {
  for (const int subscribers : {1, 12}) {
    add_browsers(1000);
    add_subscribers(subscribers);
    run();
    EXPECT_THAT(list("--user s0 -k 1"), testing::ElementsAre("coffee")) << subscribers;
    EXPECT_THAT(list("--user s0 --seen drop"), testing::Not(testing::Contains("coffee")));
  }
  const Ranker before = load_run(folder / "run").model.rankers.next;
  ASSERT_TRUE(before.is_trained());
  for (int night = 1; night <= 2; ++night) {
    add_browsers(40, 20 + 10 * night, 1, fmt::format("n{}_", night));
    EXPECT_EQ(run("--init-from run")["nights"]["count"], night);
    EXPECT_THAT(list("--user s0 -k 1"), testing::ElementsAre("coffee"));
  }
  const Rankers after = load_run(folder / "run").model.rankers;
  EXPECT_EQ(after.next.weights, before.weights);
  EXPECT_NE(after.challenger.weights, before.weights);
  EXPECT_GT(after.lead.users, 0);
}

TEST_F(Shop, ANightOfOneDateIsScoredBeforeItIsLearned) {
  add_browsers(400);
  for (int event = 0; event < 1200;
       ++event) {  // each week has its hit, so trends are worth following
    add(fmt::format("u{}", below(400)), fmt::format("hit{}", event / 300), event * kDay / 48);
  }
  run();
  for (int user = 0; user < 100; ++user) add(fmt::format("u{}", user), "novelty", 40 * kDay);
  const Json metrics = run("--init-from run");
  EXPECT_EQ(metrics["protocol"]["split"], "time");
  EXPECT_EQ(metrics["test"]["full"]["hr@20"], 0);
  EXPECT_THAT(list("--user u399"), testing::Contains("novelty"));
}

TEST_F(Shop, WhatIsBoughtComesBackEvenIfUnknownButNotIfReturned) {
  for (int user = 0; user < 800; ++user) {
    const int64_t start = below(30 * kDay);
    const std::string own = fmt::format("own{}", user % 3 == 0 ? user : user % 150);
    add(user, own, start);
    add(user, below(300), start + 100);
    add(user, own, start + 200, user % 4 == 0 ? "return" : "buy");
    add(user, user % 4 == 0 ? std::to_string(below(300)) : own, start + 300);
  }
  run();
  write(
      "user_id,item_id,timestamp,event\n"
      "a,own7,1703000000,buy\na,5,1703000100,buy\na,own7,1703000200,return\n"
      "b,=novelty,1703000000,buy\nb,5,1703000100,buy\n",
      "asked.csv");
  ASSERT_EQ(recommend("run --histories asked.csv"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("b,1,'=novelty,"),
                         testing::Not(testing::ContainsRegex("a,[0-9]+,own7,"))));
  write("=novelty\n", "gone.txt");
  ASSERT_EQ(recommend("run --histories asked.csv --exclude gone.txt"), 0) << err;
  EXPECT_THAT(out, testing::Not(HasSubstr("novelty")));
}

}  // namespace
}  // namespace hyperclr::model_tests
