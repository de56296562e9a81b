// Reading later files with the options that an earlier log left.
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "api/options.h"
#include "apps/cli/log_options.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

class Remembered : public LogFixture {
 protected:
  // By way of JSON, as in a run folder.
  ReadOptions after(std::string_view text, const ReadOptions& options = {}) {
    const Log log = read(text, options);
    const auto stored = nlohmann::json::parse(nlohmann::json(log.reading).dump());
    EXPECT_EQ(stored.get<ReadOptions>(), log.reading);

    const Log again = read(text, log.reading);
    EXPECT_EQ(sequences(again), sequences(log));
    EXPECT_EQ(again.histories.times, log.histories.times);
    EXPECT_EQ(again.reading, log.reading);
    return log.reading;
  }

  static ReadOptions typed(const std::string& arguments, const ReadOptions& remembered = {}) {
    CLI::App app;
    LogOptions given;
    add_log_options(app, given);
    app.parse(arguments);
    return over_remembered(given, remembered);
  }
};

TEST_F(Remembered, ColumnsServeALaterFileOfTheSameLayout) {
  const auto bare = after("a,u,5.0,1384992000\n", typed("--format amazon2018"));
  EXPECT_EQ(sequences_of("b,v,1.0,1384992001\n", bare), "v b|");
  EXPECT_THAT(failure("v,b,1384992001\n", bare), HasSubstr("--columns"));

  const auto named = after("was;wer;caf\xe9\na;u;7\n", typed("--columns user=2,item=1,time=3"));
  EXPECT_EQ(sequences_of("wer,was\nv,b\n", named), "v b|");
  EXPECT_EQ(sequences_of(R"({"wer": "v", "was": "b"})", named), "v b|");
  EXPECT_EQ(sequences_of("v b c\n", after("u a\n", typed("--format s3rec"))), "v b c|");
}

TEST_F(Remembered, LayoutNeverMisreadsAFileThatDescribesItself) {
  for (const ReadOptions& earlier : {
           after("u a\n", typed("--format lines")),
           after("u a\n", typed("--format pairs")),
           after("a,u,5,1384992000\n", typed("--columns user=2,item=1,time=none")),
           after("a,u,buy,1384992000\n", typed("--format amazon2018 --where 3=buy")),
           after("item,user,x,y\na,u,5,1\n", typed("--columns user=2,item=1,time=4")),
       }) {
    for (const char* text : {
             "user_id\titem_id\trating\ttimestamp\n1\t8\t5\t998117779\n1\t7\t5\t998117778\n",
             "1::8::5::998117779\n1::7::5::998117778\n",
             "{\"user\":1,\"item\":8,\"r\":5,\"ts\":2}\n{\"user\":1,\"item\":7,\"r\":5,\"ts\":1}\n",
         }) {
      EXPECT_EQ(sequences_of(text, earlier), "1 7 8|") << text << nlohmann::json(earlier);
    }
  }
}

TEST_F(Remembered, DateOrderSettlesOnlyWhatTheDatesLeaveOpen) {
  const auto day_first = after("user,item,date\nu,a,13/03/2024\n");
  EXPECT_EQ(sequences_of("user,item,date\nu,b,01/04/2024\nu,a,02/03/2024\n", day_first), "u a b|");
  EXPECT_EQ(sequences_of("user,item,date\nu,b,02/03/2024\nu,a,01/14/2024\n", day_first), "u a b|");
}

TEST_F(Remembered, TiesOfASmallFileAreShuffledLikeTheLargeOnes) {
  const auto baskets = [](int users) {
    std::string text = "user,item,time\n";
    for (int user = 0; user < users; ++user) {
      for (int item = 0; item < 60; ++item) text += fmt::format("{},{},1710258600\n", user, item);
    }
    return text;
  };
  const Log large = read(baskets(40));
  ASSERT_TRUE(large.ties_shuffled);
  EXPECT_THAT(sequences(large), testing::StartsWith(sequences_of(baskets(1), after(baskets(40)))));

  save_csv(large, folder / "shuffled");
  EXPECT_EQ(sequences(read_files({folder / "shuffled"}, large.reading)), sequences(large));
}

TEST_F(Remembered, HistoriesKeepEveryUserButOnlyTheirKindOfEvent) {
  const auto run = for_histories(
      after("user,item,event,date\nu,a,buy,2024-03-12\nu,b,buy,2024-03-12\nv,a,buy,2024-03-12\n"
            "v,b,buy,2024-03-12\n",
            typed("--where event=buy --since 01/02/2024 --date-order dmy --drop-user w --dedupe "
                  "--min-count 2")));
  EXPECT_EQ(sequences_of("user,item,event,date\nw,a,buy,2020-01-01\nw,b,view,2020-01-01\n", run),
            "w a|");
  EXPECT_EQ(sequences_of("user,item\nw,a\nw,b\nw,a\n", run), "w a b|");
}

TEST_F(Remembered, TypedOptionsWinEvenWhenTheyAreTheDefault) {
  const ReadOptions run = typed("--ties file --min-count 5 --drop-user a --drop-user [b,c]");
  EXPECT_THAT(run.filters.drop_users, ElementsAre("a", "[b,c]"));
  EXPECT_EQ(typed("", run), run);
  EXPECT_EQ(typed("--ties auto --min-count 1", run), typed("--drop-user a --drop-user [b,c]"));
  EXPECT_EQ(typed("--no-filters --dedupe", run), typed("--ties file --dedupe"));
}

TEST_F(Remembered, JsonMayLackKeysButHoldsNoUnknownWord) {
  EXPECT_EQ(nlohmann::json::object().get<ReadOptions>(), ReadOptions{});
  EXPECT_THROW(nlohmann::json({{"ties", "sort"}}).get<ReadOptions>(), std::runtime_error);
}

}  // namespace
}  // namespace hyperclr
