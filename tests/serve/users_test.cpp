// A model with users' embeddings, through the programs. LightGCN's lists follow from nothing else.
#include <cmath>
#include <numeric>

#include "apps/http/service.h"
#include "model/networks/network.h"
#include "model/run/folder.h"
#include "model/run/warm_start.h"
#include "tests/serve/trained_fixture.h"

namespace hyperclr::serve_tests {
namespace {

using testing::Not;

class UserEmbeddings : public TrainedFixture {
 protected:
  void SetUp() override {
    TrainedFixture::SetUp();
    ASSERT_EQ(synth("--users 200 --items 60 --events 2000"), 0) << err;
  }

  int train_lightgcn(const std::string& arguments) {
    return train("--model lightgcn --epochs 2 --set dim=16 " + arguments);
  }
  Json evaluate(const std::string& arguments) {
    EXPECT_EQ(run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_eval", "--json " + arguments), 0) << err;
    return Json::parse(out);
  }
  // By user. With the seen items kept, a list does not depend on the history.
  std::map<std::string, Json> lists(const std::string& arguments) {
    EXPECT_EQ(recommend("run --json --seen keep " + arguments), 0) << err;
    std::map<std::string, Json> answers;
    for (const std::string& line : split(out))
      answers[Json::parse(line)["user"]] = Json::parse(line);
    return answers;
  }
  static std::string row(const std::string& user, const std::string& item, int day) {
    return user + ',' + item + ',' + std::to_string(4'000'000'000 + 86'400LL * day) + '\n';
  }

  const std::string header = "user_id,item_id,timestamp\n";
};

TEST_F(UserEmbeddings, AreFoundByIdAndNewUsersAreToldOf) {
  ASSERT_EQ(train_lightgcn("demo.csv --out run"), 0) << err;
  const Log log = load_run(folder / "run").log;
  const std::string &known = log.user_ids[7], &item = log.item_ids[0];
  auto all = lists("--all");
  EXPECT_THAT(err, Not(HasSubstr("new user")));
  EXPECT_NE(all[known]["items"], all[log.user_ids[1]]["items"]);
  EXPECT_EQ(answer("--seen keep --user " + known), all[known]);
  EXPECT_EQ(answer("--seen keep --history " + item + " --user " + known), all[known]);

  write(header + row("new", item, 0) + row(known, item, 0) + row("newer", item, 0), "others.csv");
  auto others = lists("--histories others.csv");
  EXPECT_THAT(err, HasSubstr("own embedding, and took the average one for 2 new users"));
  EXPECT_EQ(others[known], all[known]);
  EXPECT_EQ(others["new"]["new_user"], true);
  EXPECT_EQ(others["new"]["items"], others["newer"]["items"]);
  for (const auto& [user, list] : all) ASSERT_NE(list["items"], others["new"]["items"]) << user;

  expect_failure(recommend("run --history " + item), 2, "needs each user's own embedding");
  expect_failure(recommend("run --user new"), 1, "needs each user's own embedding");

  Service service(folder / "run", {}, {}, [](std::string_view) {});
  const auto post = [&](const Json& body) {
    return service.answer({.method = "POST", .path = "/recommend", .body = body.dump()});
  };
  EXPECT_EQ(Json::parse(post({{"user", known}, {"seen", "keep"}}).body)["items"],
            all[known]["items"]);
  EXPECT_EQ(post({{"history", {item}}}).status, HttpStatus::bad_request);
  EXPECT_EQ(post({{"user", "new"}}).status, HttpStatus::not_found);
  const Json guest =
      Json::parse(post({{"user", "new"}, {"history", {item}}, {"seen", "keep"}}).body);
  EXPECT_EQ(guest["items"], others["new"]["items"]);
  EXPECT_EQ(guest["new_user"], true);
}

TEST_F(UserEmbeddings, EvaluationFindsThemInALogThatNumbersUsersOtherwise) {
  ASSERT_EQ(train_lightgcn("demo.csv --out run --set filter_seen=false"), 0) << err;
  const Log log = load_run(folder / "run").log;
  const std::string& known = log.user_ids[7];
  const std::string best = items_of(answer("--user " + known)).at(0);
  ASSERT_NE(best, items_of(answer("--user " + log.user_ids[6])).at(0));
  write(header + row(known, best, 0) + row("new", best, 0) + row("new", best, 1), "later.csv");

  const Json report = evaluate("run later.csv --ranks ranks.csv --drop-user " + log.user_ids[0]);
  EXPECT_EQ(report["new_users"], 1);
  EXPECT_THAT(err, HasSubstr("Targets of new users"));
  const Ids ranks = split(split(contents(folder / "ranks.csv")).at(1), ',');
  EXPECT_EQ(ranks.at(0), known);
  EXPECT_EQ(ranks.at(3), "1");
}

TEST_F(UserEmbeddings, ThoseWhoArriveAfterATimeSplitAreNewUntilTheRefit) {
  const std::string item = split(split(contents(folder / "demo.csv")).at(1), ',').at(1);
  write(header + row("late", item, 0) + row("late", item, 1), "late.csv");
  ASSERT_EQ(train_lightgcn("demo.csv late.csv --out run --split time --no-refit"), 0) << err;
  EXPECT_THAT(err, HasSubstr("Test targets of new users"));
  EXPECT_EQ(answer("--user late")["new_user"], true);
  const Json report = evaluate("run");
  EXPECT_GT(report["new_users"], 0);
  EXPECT_EQ(report["model"]["full"]["mrr"],
            Json::parse(contents(folder / "run/metrics.json"))["test"]["full"]["mrr"]);

  ASSERT_EQ(train_lightgcn("demo.csv late.csv --out run --split time --overwrite"), 0) << err;
  EXPECT_FALSE(answer("--user late").contains("new_user"));
}

TEST_F(UserEmbeddings, FollowTheirIdsIntoAWarmStart) {
  ASSERT_EQ(train_lightgcn("demo.csv --out first"), 0) << err;
  const auto earlier = load_run(folder / "first");
  Log log = earlier.log;
  std::swap(log.user_ids[0], log.user_ids[9]);
  log.user_ids[1] = "new";
  const Settings& settings = earlier.model.settings;
  const auto network = make_network(settings, {earlier.model.items, earlier.model.users});
  const Parameters& parameters = network->parameters();
  const Parameter users =
      std::ranges::find(parameters.entries(), "users", &Parameters::Entry::name)->parameter;
  const auto row_in = [&](const std::vector<float>& weights, size_t user) {
    const float* first = &weights[users.offset + user * users.width];
    return std::vector(first, first + users.width);
  };
  const std::vector<float> weights = inherited_weights(earlier, settings, log);
  EXPECT_EQ(row_in(weights, 0), row_in(earlier.model.weights, 9));
  EXPECT_EQ(row_in(weights, 1), row_in(parameters.initial_values(settings.seed), 1));

  std::string rows = header;
  for (int day = 0; day < 4; ++day) rows += row("new", log.item_ids[day], day);
  write(rows, "later.csv");
  ASSERT_EQ(train("later.csv --init-from first --out run"), 0) << err;
  EXPECT_FALSE(answer("--user new").contains("new_user"));
}

TEST_F(UserEmbeddings, SimilarItemsAreByCosineWhateverTheVectorsLengths) {
  ASSERT_EQ(train("demo.csv --model apgl4sr --epochs 1 --set dim=16 --out run"), 0) << err;
  const auto run = load_run(folder / "run");
  const std::vector<float>& vectors = run.model.tables.at(Network::kCandidates).values;
  const auto dot = [&](size_t a, size_t b) {
    return std::inner_product(&vectors[16 * a], &vectors[16 * a] + 16, &vectors[16 * b], 0.);
  };
  const Json nearest = answer("--similar " + run.log.item_ids[0])["items"][0];
  const size_t other = places_in(run.log.item_ids, Ids{nearest["item"].get<std::string>()})[0];
  EXPECT_NEAR(nearest["score"], dot(0, other) / std::sqrt(dot(0, 0) * dot(other, other)), 1e-5);
}

class Popular : public TrainedFixture {};

TEST_F(Popular, ListsItemsByTheirShareOfTheTrainingEvents) {
  write("ann a b a c d\nbob b a e c\ncat a c e f\n");
  ASSERT_EQ(train("log --format lines --model popular --no-refit --epochs 50 --out run"), 0) << err;
  EXPECT_EQ(split(contents(folder / "run/epochs.jsonl")).size(), 1);
  const Json list = answer("--history f --seen keep -k 3");
  EXPECT_THAT(items_of(list), ElementsAre("a", "b", "c"));
  EXPECT_NEAR(list["items"][0]["score"], 4. / 7, 1e-6);
  EXPECT_NEAR(list["items"][2]["score"], 1. / 7, 1e-6);
  expect_failure(recommend("run --similar a"), 2, "no vectors");
  expect_failure(train("log --format lines --model popular --steps 3"), 2, "no training step");
}

}  // namespace
}  // namespace hyperclr::serve_tests
