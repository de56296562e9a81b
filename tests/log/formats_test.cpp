// JSON Lines, Parquet and the public layouts.
#include "include/hyperclr/errors.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using Layouts = LogFixture;

TEST_F(Layouts, SurviveASpreadsheet) {
  for (const char* text :
       {"1,8,5,1384992001,\n1,7,5,1384992000,\n", "sep=;\n1;8;5;1384992001\n1;7;5;1384992000\n",
        "1;8;5;1.384.992.001\n1;7;5;1.384.992.000\n",
        "USER_ID:TOKEN\tItem Id:Token\tTimestamp:Float\n1\t8\t2\n1\t7\t1\n"}) {
    EXPECT_EQ(sequences_of(text, {.format = Format::amazon2014}), "1 7 8|") << text;
  }
  EXPECT_THAT(failure("1,8,5,1384992001,x\n", {.format = Format::amazon2014}),
              HasSubstr("not those of --format"));
}

TEST_F(Layouts, OneThatLeavesDoubtNamesItsFormat) {
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"movielens", "1\t8\t5\t879592527\n1\t7\t3\t879592526\n"},
           {"amazon2014", "1,8,5.0,1384992001\n1,7,5.0,1384992000\n"},
           {"amazon2018", "8,1,5.0,1384992001\n7,1,5.0,1384992000\n"},
           {"taobao", "1,8,40,pv,1511719256\n1,7,40,buy,1511719255\n"},
           {"yoochoose", "1,2014-06-13T21:26:03.313Z,8,S\n1,2014-06-13T21:26:03.312Z,7,0\n"},
           {"diginetica",
            "sessionId;userId;itemId;timeframe;eventdate\n1;NA;8;20;2016-04-07\n"
            "1;NA;7;10;2016-04-07\n"},
           {"amazon2023", R"({"asin": "x", "parent_asin": "8", "user_id": "1", "timestamp": 2}
                             {"asin": "y", "parent_asin": "7", "user_id": "1", "timestamp": 1})"},
       }) {
    EXPECT_THAT(failure(text), HasSubstr("--format " + name));
    EXPECT_EQ(sequences_of(text, {.format = format_names().at(name)}), "1 7 8|") << name;
  }
}

TEST_F(Layouts, DoubleColonsAreMovieLens) {
  EXPECT_EQ(sequences_of("1::8::4::998117779\n1::7::3::997243195\n"), "1 7 8|");
  EXPECT_THAT(failure("1::Toy Story::Comedy\n"), HasSubstr("--columns user=N"));
  EXPECT_EQ(sequences_of("user,item\nfe80::1,a\n"), "fe80::1 a|");
}

TEST_F(Layouts, NumbersNeverOverruleAHeaderOrFitAnotherShape) {
  const ReadOptions item_first{.format = Format::amazon2018};
  EXPECT_EQ(sequences_of("user,item,rating,time\nu,a,5,1384992000\n", item_first), "u a|");
  EXPECT_THROW(read("a,u,1384992000\n", item_first), UsageError);
}

using JsonLines = LogFixture;

TEST_F(JsonLines, KeysMayComeInAnyOrderAmongAnyOthers) {
  EXPECT_EQ(sequences_of("\xef\xbb\xbf"
                         R"({"user": "u", "item": "b", "ts": 1710258600.5, "text": "{\"item\": 1}"}

{"score": NaN, "more": {"item": "no", "list": [1, {"user": 2}]}, "ts": "2024-03-12 15:50", "item": "\u00e9", "user": "u"}
)"),
            "u é b|");
}

TEST_F(JsonLines, NumbersKeepTheirSpelling) {
  const Log log =
      read(R"({"user": 7 , "item": 123456789012345678901234567890, "ts": 1710258600.000001}
                          {"user": "7", "item": 7.0, "ts": 1710258600.000002})");
  EXPECT_EQ(sequences(log), "7 123456789012345678901234567890 7.0|");
  EXPECT_THAT(log.histories.times, ElementsAre(1'710'258'600'000'001, 1'710'258'600'000'002));
}

TEST_F(JsonLines, NestedKeysJoinWithDots) {
  EXPECT_EQ(
      sequences_of(R"({"user": {"name": "Al", "id": 1}, "on": {"page": {"n": 2}, "sku": "a"}})",
                   with_columns("item=on.sku")),
      "1 a|");
}

TEST_F(JsonLines, BrokenLineNamesItself) {
  const std::string good = "{\"user\": 1, \"item\": 2}\n";
  for (const std::string line :
       {R"({"user": 1, "item": 2)", R"({"user": 1, "item": 2} {"user": 1, "item": 3})", "[1, 2]",
        R"({"user": 1, "item": oops})", R"({"user": 1, "item": 2x})", R"({"user": 1, "item": nul})",
        R"({"user": 1, "item": "\u001b"})", "{\"user\": 1, \"item\": \"\xe9\"}"}) {
    const std::string text = fmt::format("{0}{1}\n{0}", good, line);
    EXPECT_THAT(failure(text), HasSubstr("line 2: ")) << line;
    EXPECT_EQ(sequences_of(text, {.skip_bad_rows = true}), "1 2 2|") << line;
  }
  EXPECT_EQ(sequences_of(good + R"({"user": 1}
{"user": null, "item": 2}
{"user": 1, "item": [3]})"),
            "1 2 3|");
  EXPECT_THAT(failure("// Export\n" + good + good),
              HasSubstr("line 1: '// Export' is not one JSON"));
  EXPECT_THAT(failure("[\n  {\n    \"user\": 1,\n"), HasSubstr("an object on each line"));
}

TEST_F(JsonLines, DeepNestingIsSkipped) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "{\"a\":";
  EXPECT_EQ(sequences_of(fmt::format("{{\"user\": 1, \"x\": {}0{}, \"item\": 2}}", deep,
                                     std::string(100'000, '}'))),
            "1 2|");
}

// fixtures/write_parquet.py shows what the files hold.
class Parquet : public LogFixture {
 protected:
  void SetUp() override {
    LogFixture::SetUp();
    if (!HYPERCLR_HAS_PARQUET) GTEST_SKIP() << "built without Arrow";
  }

  const std::string types = contents(HYPERCLR_FIXTURES "/types.parquet");
};

TEST_F(Parquet, ReadsEveryTypeOfTime) {
  constexpr int64_t kFirst = 1'710'258'600'250'000;
  constexpr int64_t kDay = 86'400'000'000;
  for (const char* columns : {"time=timestamp", "time=nanos", "time=day+clock"}) {
    const Log log = read(types, with_columns(columns));
    EXPECT_EQ(sequences(log), "u 1 3|007 2|");
    EXPECT_THAT(log.histories.times, ElementsAre(kFirst, kFirst + 2 * kDay, kFirst + kDay));
  }
}

TEST_F(Parquet, ReadsEveryTypeOfId) {
  EXPECT_EQ(sequences_of(types, with_columns("item=natural")), "u 1 18446744073709551615|007 2|");
  EXPECT_EQ(sequences_of(types, with_columns("item=decimal")), "u 1 100000000000000000000|007 2|");
  EXPECT_EQ(sequences_of(types, with_columns("item=nested.code")), "u a c|007 b|");
  EXPECT_THAT(sequences_of(types, with_columns("item=uuid")),
              HasSubstr(" 00000000-0000-0000-0000-0000000000ff|"));
  EXPECT_EQ(sequences_of(types, {.filters = {.where = {parse_where("paid=true")}}}), "u 3|007 2|");
}

TEST_F(Parquet, ARowWithANullIdIsLeftOut) {
  EXPECT_EQ(sequences_of(types, with_columns("item=gappy")), "u 3|007 2|");
  EXPECT_THAT(notes, Contains(HasSubstr("1 row without an item")));
}

TEST_F(Parquet, DamageIsAnError) {
  EXPECT_THAT(failure(types.substr(0, types.size() - 1)), HasSubstr("cut off"));
  std::string damaged = types;
  damaged[damaged.find("007")] = '1';
  EXPECT_THAT(failure(damaged, {.skip_bad_rows = true}), HasSubstr("damaged"));
}

using WithoutArrow = LogFixture;

TEST_F(WithoutArrow, ParquetSaysWhatItNeeds) {
  if (HYPERCLR_HAS_PARQUET) GTEST_SKIP() << "built with Arrow";
  EXPECT_THAT(failure_of_files({HYPERCLR_FIXTURES "/types.parquet"}), HasSubstr("Apache Arrow"));
}

}  // namespace
}  // namespace hyperclr
