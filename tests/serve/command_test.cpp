#include <cmath>

#include "model/data/read/write.h"
#include "model/run/folder.h"
#include "tests/serve/trained_fixture.h"

namespace hyperclr::serve_tests {
namespace {

using Command = TrainedFixture;

TEST_F(Command, ListsForTheTestInputsGiveTheReportedScores) {
  train_demo();
  const Log log = load_run(folder / "run").log;
  Log inputs{.item_ids = log.item_ids};
  std::map<std::string, std::string> targets;
  for (int32_t user = 0; user < log.histories.users(); ++user) {
    if (log.histories.of(user).size() < 3) continue;
    targets[log.user_ids[user]] = log.item_ids[log.histories.of(user).back()];
    inputs.user_ids.push_back(log.user_ids[user]);
    for (auto at = log.histories.offsets[user]; at < log.histories.offsets[user + 1] - 1; ++at) {
      inputs.histories.items.push_back(log.histories.items[at]);
      inputs.histories.times.push_back(log.histories.times[at]);
    }
    inputs.histories.offsets.push_back(std::ssize(inputs.histories.items));
  }
  save_csv(inputs, folder / "inputs.csv");
  ASSERT_EQ(recommend("run --histories inputs.csv -k 20"), 0) << err;

  const Json reported = Json::parse(contents(folder / "run/metrics.json"))["test"]["full"];
  for (const int k : {1, 5, 10, 20}) {
    double hits = 0;
    double gain = 0;
    for (const std::string& line : split(out.substr(out.find('\n') + 1))) {
      const Ids cells = split(line, ',');
      const int rank = std::stoi(cells[1]);
      if (cells[2] != targets.at(cells[0]) || rank > k) continue;
      hits += 1;
      gain += 1 / std::log2(rank + 1);
    }
    const auto users = static_cast<double>(targets.size());
    EXPECT_GT(hits, 0);
    EXPECT_NEAR(reported["hr@" + std::to_string(k)], hits / users, 1e-12);
    EXPECT_NEAR(reported["ndcg@" + std::to_string(k)], gain / users, 1e-12);
  }
}

TEST_F(Command, EveryWayToGiveAHistoryGivesOneList) {
  train_letters();
  const Json expected = answer("--history c d g h")["items"];
  EXPECT_THAT(items_of({{"items", expected}}), UnorderedElementsAre("a", "b", "e", "f"));
  EXPECT_EQ(answer("--user cat")["items"], expected);
  EXPECT_EQ(answer("--user dan --history d g h")["items"], expected);
  write("ann c d g h\n", "more");
  const Json from_file = answer("--histories more");
  EXPECT_EQ(from_file["user"], "ann");
  EXPECT_EQ(from_file["items"], expected);

  ASSERT_EQ(recommend("run --history c d g h -k 1"), 0) << err;
  const Ids cells = split(split(out).at(1), ',');
  EXPECT_THAT(cells, ElementsAre("", "1", expected[0]["item"].get<std::string>(), testing::_));
  EXPECT_EQ(std::stod(cells[3]), expected[0]["score"]);
}

TEST_F(Command, UnknownItemsAreSkippedAndReported) {
  train_letters();
  const Json known = answer("--history a b");
  EXPECT_EQ(err, "");
  const Json mixed = answer("--history z a y z b");
  EXPECT_EQ(mixed["items"], known["items"]);
  EXPECT_EQ(mixed["source"], "model");
  EXPECT_EQ(mixed["unknown_items"], Json({"z", "y"}));
  EXPECT_THAT(err, HasSubstr("2 unknown items: 'y', 'z'"));
}

TEST_F(Command, WithNothingKnownTheAnswerIsThePopularItems) {
  train_letters();
  const Json popular = answer("--history z -k 2");
  EXPECT_THAT(err, HasSubstr("popular"));
  EXPECT_EQ(popular["source"], "popular");
  EXPECT_THAT(items_of(popular), ElementsAre("c", "d"));
  EXPECT_NEAR(popular["items"][0]["score"], 4. / 15, 1e-7);

  write("u z\nv a\nw y\nx z\ny b\nz z\n", "more");
  ASSERT_EQ(recommend("run --histories more --json"), 0) << err;
  std::string sources;
  for (const std::string& line : split(out)) {
    const Json next = Json::parse(line);
    sources += next["user"].get<std::string>() + (next["source"] == "model" ? "+" : "-");
  }
  EXPECT_EQ(sources, "u-v+w-x-y+z-");
  EXPECT_THAT(err, HasSubstr("4 of 6 histories"));
}

TEST_F(Command, StockListsApplyBeforeTheTopKAndChangeNoScore) {
  train_letters();
  write(
      "\xEF\xBB\xBF"
      "a\r\nc\r\n\r\nf\r\ng\r\nz\r\n",
      "in");
  write("g\n", "gone");
  const std::string stock = " --candidates in --exclude gone -k 3";
  Json expected = Json::array();
  for (const Json all = answer("--history c"); const Json& entry : all["items"]) {
    if (entry["item"] == "a" || entry["item"] == "f") expected.push_back(entry);
  }
  EXPECT_EQ(answer("--history c" + stock)["items"], expected);
  EXPECT_THAT(err, HasSubstr("1 of the 5 candidates, such as 'z'"));
  EXPECT_THAT(items_of(answer("--history c --seen keep" + stock)),
              UnorderedElementsAre("a", "c", "f"));
  EXPECT_THAT(items_of(answer("--history z" + stock)), UnorderedElementsAre("a", "c", "f"));
  EXPECT_THAT(items_of(answer("--similar a" + stock)), UnorderedElementsAre("c", "f"));
  write("", "none");
  EXPECT_THAT(items_of(answer("--user ann --candidates none")), ElementsAre());
}

TEST_F(Command, SeenItemsFollowTheRunUnlessAsked) {
  train_letters("--out run --set filter_seen=false");
  EXPECT_EQ(items_of(answer("--user ann")).size(), 8);
  EXPECT_THAT(items_of(answer("--user ann --seen drop")), UnorderedElementsAre("f", "g", "h"));
}

TEST_F(Command, IdsAreTakenAsTheyAre) {
  write("u [1] a,b 007 x\nv 007 7 [1] \"q\" x\n");
  ASSERT_EQ(train_briefly(), 0) << err;
  const Json json = answer("--history '[1]' a,b 007 '[]'");
  EXPECT_THAT(items_of(json), UnorderedElementsAre("7", "\"q\"", "x"));
  EXPECT_EQ(json["unknown_items"], Json({"[]"}));
}

TEST_F(Command, TitlesAreShownAndStayText) {
  write("id,title\nf,\"=Mug, blue\"\n", "titles.csv");
  write("f\n", "in");
  train_letters("--out run --items titles.csv");
  ASSERT_EQ(recommend("run --user ann --candidates in"), 0) << err;
  EXPECT_THAT(out,
              testing::MatchesRegex("user,rank,item,score,title\nann,1,f,[^,]+,\"'=Mug, blue\"\n"));
  EXPECT_EQ(answer("--user ann --candidates in")["items"][0]["title"], "=Mug, blue");
}

TEST_F(Command, NamesWhatIsWrong) {
  train_letters();
  expect_failure(recommend("run --user nobody"), 1, "no user 'nobody'");
  expect_failure(recommend("run --similar nothing"), 1, "no item 'nothing'");
  expect_failure(recommend("run --all --exclude absent"), 1, "absent");
  expect_failure(recommend("run --all --candidates ''"), 1, "cannot");
  expect_failure(recommend("run --similar a --history b"), 2, "excludes");
  expect_failure(recommend("run --histories log --user ann"), 2, "excludes");
  expect_failure(recommend("run --all --drop-user ann"), 2, "only to --histories");
  expect_failure(recommend("run --all --seen maybe"), 2, "--seen");
}

}  // namespace
}  // namespace hyperclr::serve_tests
