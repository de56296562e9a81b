// What drops events: the filters, --skip-bad-rows and overlapping files. And the notes that
// suggest a filter.
#include <map>
#include <random>

#include "apps/cli/spelling.h"
#include "include/hyperclr/errors.h"
#include "include/hyperclr/messages.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using testing::Not;

constexpr std::string_view kShop =
    "user,item,event,date\n"
    "u,a,view,2024-03-01\nu,a,buy,2024-03-02\nu,b,buy,2024-03-03\nu,a,buy,2024-03-04\n"
    "guest,b,buy,2024-03-04\nv,c,cart,2024-03-05\nv,,search,2024-03-06\n";

class Filter : public LogFixture {
 protected:
  Log filtered(Filters filters) {
    filters.where.insert(filters.where.begin(), parse_where("event=view,cart,buy"));
    return read(kShop, {.filters = std::move(filters)});
  }
};

TEST_F(Filter, EachAlone) {
  EXPECT_EQ(sequences(filtered({})), "u a a b a|guest b|v c|");
  EXPECT_EQ(sequences(filtered({.where = {parse_where("3=cart, view")}})), "u a|v c|");
  EXPECT_EQ(sequences(filtered({.since = "4 March 2024"})), "u a|guest b|v c|");
  EXPECT_EQ(sequences(filtered({.drop_users = {"guest", "u"}})), "v c|");
  EXPECT_EQ(sequences(filtered({.dedupe = true})), "u a b|guest b|v c|");
  EXPECT_EQ(sequences(filtered({.min_count = 2})), "u a a a|");
  EXPECT_THAT(notes, Contains("--min-count dropped 3 events."));
}

TEST_F(Filter, UntilAndDropItem) {
  const Log log = filtered({.until = "2024-03-04"});
  EXPECT_EQ(sequences(log), "u a a b|");
  EXPECT_EQ(sequences_of(kShop, log.reading), "u a a b a|guest b|v c|") << "a later log is whole";
  EXPECT_EQ(sequences(filtered({.drop_items = {"a", "c"}})), "u b|guest b|");
}

TEST_F(Filter, WhereCompares) {
  const auto kept = [&](const char* condition) {
    return sequences_of(
        "user;item;price;sent\nu;a;9;2024-03-01\nu;b;10,0;2 March 2024\nu;c;1e2;\nu;d;;\n",
        {.columns = {.time = "none"}, .filters = {.where = {parse_where(condition)}}});
  };
  EXPECT_EQ(kept("price<10"), "u a|");
  EXPECT_EQ(kept("price <= 10"), "u a b|");
  EXPECT_EQ(kept("price>10"), "u c|");
  EXPECT_EQ(kept("price>=10"), "u b c|");
  EXPECT_EQ(kept("price!=9,1e2"), "u b d|");
  EXPECT_EQ(kept("sent=\"\""), "u c d|");
  EXPECT_EQ(kept("sent>2024-03-01"), "u b|");
  for (const char* wrong : {"price<cheap", "price<1,2", "price<"}) {
    EXPECT_THROW(kept(wrong), UsageError) << wrong;
  }
  EXPECT_THAT(
      failure("user;item;price\nu;a;1,250\n", {.filters = {.where = {parse_where("price<2")}}}),
      HasSubstr("cannot compare '1,250'"));
}

TEST_F(Filter, DedupeSeesOnlyWhatEarlierFiltersLeft) {
  const Log log = filtered({.since = "2024-03-03", .drop_users = {"v"}, .dedupe = true});
  EXPECT_EQ(sequences(log), "u b a|guest b|");
  EXPECT_EQ(log.item_ids, read("user,item\nu,a\nu,b\n").item_ids);
  EXPECT_THAT(failure(kShop, {.skip_bad_rows = true, .filters = {.dedupe = true, .min_count = 2}}),
              HasSubstr("--min-count drops 4 events, which is all"));
}

TEST_F(Filter, MistakesAreNamed) {
  EXPECT_THAT(failure(kShop, {.filters = {.where = {parse_where("event=Buy")}}}),
              HasSubstr("holds 'buy' (4)"));
  EXPECT_THROW(filtered({.where = {parse_where("kind=buy")}}), UsageError);
  for (const char* since : {"soon", "03/04/2024", "2024"}) {
    EXPECT_THROW(filtered({.since = since}), UsageError) << since;
  }
  EXPECT_THROW(read("user,item\nu,a\n", {.filters = {.since = "2024-03-01"}}), UsageError);
  for (const char* where : {"event", "=buy", "event=", "event=\"buy"}) {
    EXPECT_THROW(parse_where(where), UsageError) << where;
  }
  filtered({.drop_users = {"Guest"}});
  EXPECT_THAT(notes, Contains(HasSubstr("no user 'Guest'")));
}

TEST_F(Filter, AnIdThatIsNotFoundNamesItsOption) {
  const Filters absent{.drop_users = {"w"}, .drop_items = {"z"}};
  spell_options_with(nullptr);
  filtered(absent);
  spell_options_with(spell_as_flag);
  EXPECT_THAT(notes, AllOf(Contains("`drop_users` found no user 'w'."),
                           Contains("`drop_items` found no item 'z'.")));
  filtered(absent);
  EXPECT_THAT(notes, Contains("--drop-user found no user 'w'."));
}

TEST_F(Filter, NotesPointOutPlaceholders) {
  read(kShop, {.skip_bad_rows = true});
  EXPECT_THAT(notes, Contains(HasSubstr("--drop-user guest")));
  filtered({.drop_users = {"guest"}});
  EXPECT_THAT(notes, Not(Contains(testing::AnyOf(HasSubstr("alike"), HasSubstr("many people")))));

  read("user,item,event,time\n0,a,buy,1710258600\n1,a,buy,1710258600\n");
  EXPECT_THAT(notes, IsEmpty());
  std::string till = "user,item\nal,a\nbo,b\n";
  for (int i = 0; i < 200; ++i) till += "till $1,a\n";
  read(till);
  EXPECT_THAT(notes, Contains(HasSubstr("--drop-user 'till $1'")));
}

struct Row {
  int user;
  int item;
  int time;

  auto operator<=>(const Row&) const = default;
};

class RandomRows : public LogFixture {
 protected:
  std::vector<Row> draw(int count, int users, int items, int times) {
    std::vector<Row> rows(count);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (Row& row : rows) row = {below(users), below(items), below(times)};
    return rows;
  }

  std::filesystem::path save(const std::vector<Row>& rows, std::string_view name) {
    std::string text = "user,item,time\n";
    for (const auto [user, item, time] : rows) text += fmt::format("{},{},{}\n", user, item, time);
    return write(text, name);
  }

  static std::vector<Row> sorted_rows(const Log& log) {
    std::vector<Row> rows;
    const Histories& histories = log.histories;
    for (int32_t user = 0; user < log.histories.users(); ++user) {
      for (int64_t event = histories.offsets[user]; event < histories.offsets[user + 1]; ++event) {
        rows.push_back({std::stoi(log.user_ids[user]),
                        std::stoi(log.item_ids[histories.items[event]]),
                        static_cast<int>(histories.times[event] / 1'000'000)});
      }
    }
    std::ranges::sort(rows);
    return rows;
  }

  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the test must repeat.
};

TEST_F(RandomRows, MinCountEqualsRepeatedPasses) {
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<Row> rows = draw(450, 100, 100, 1000);
    const Log log = read_files({save(rows, "log")}, {.filters = {.min_count = 3}});
    for (size_t dropped = 1; dropped > 0;) {
      std::map<int, int> users;
      std::map<int, int> items;
      for (const Row& row : rows) ++users[row.user], ++items[row.item];
      dropped = std::erase_if(
          rows, [&](const Row& row) { return users[row.user] < 3 || items[row.item] < 3; });
    }
    std::ranges::sort(rows);
    EXPECT_EQ(sorted_rows(log), rows);
  }
}

TEST_F(RandomRows, OverlappingFilesGiveTheirUnion) {
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<std::filesystem::path> files;
    std::vector<Row> all;
    for (const char* name : {"1", "2", "3"}) {
      std::vector<Row> rows = draw(60, 3, 4, 5);
      files.push_back(save(rows, name));
      std::ranges::sort(rows);
      std::ranges::set_union(std::exchange(all, {}), rows, std::back_inserter(all));
    }
    EXPECT_EQ(sorted_rows(read_files(files)), all);
    EXPECT_THAT(notes, Contains(HasSubstr(fmt::format("dropped {} events", 180 - all.size()))));
  }
}

using Overlap = LogFixture;

TEST_F(Overlap, WithoutTimesShowsByTheOrder) {
  const auto joined = [&](std::string_view first, std::string_view second) {
    return sequences(
        read_files({write(first, "1"), write(second, "2")}, {.format = Format::pairs}));
  };
  EXPECT_EQ(joined("u a\nu a\nu a\nv b\n", "u a\nu a\nv b\nu c\n"), "u a a a c|v b|");
  EXPECT_EQ(joined("u a\nu b\n", "u a\nu b\n"), "u a b|");
  EXPECT_EQ(joined("u a\nu b\n", "u b\nu a\n"), "u a b b a|");
}

using Skipping = LogFixture;

TEST_F(Skipping, CountsAndReportsBrokenRows) {
  const std::string text =
      "user,item,time\nzero,x,0\nu,b,1710258600002\n\a,x,1710258600000\nu,x\nlate,x,soon\n"
      "u,\"a\",1710258600001\nu,x,1710258600\n";
  EXPECT_THAT(failure(text), AllOf(HasSubstr("line 4: the user id"), HasSubstr("--skip-bad-rows")));
  const Log log = read(text, {.skip_bad_rows = true});
  EXPECT_EQ(sequences(log), "u a b|");
  EXPECT_EQ(log.item_ids.size(), 2);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("skipped 5 broken rows"), HasSubstr("line 4"),
                                 HasSubstr("line 5"), HasSubstr("line 6"), HasSubstr("line 2"),
                                 HasSubstr("line 8")));
  EXPECT_EQ(sequences_of("u a\nu\nu b\n", {.format = Format::pairs, .skip_bad_rows = true}),
            "u a b|");
}

TEST_F(Skipping, NeverHidesAWrongReading) {
  const ReadOptions skip{.skip_bad_rows = true};
  EXPECT_THAT(failure("user,item,time\nu,a,soon\n", skip), HasSubstr("every row is broken"));
  EXPECT_THAT(failure("user,item\nu,a\nu,\"b\nu,c\n", skip), HasSubstr("line 3: a quote"));
  EXPECT_THAT(failure("user,item,date\nu,a,13/03/2024\nu,b,03/14/2024\n", skip),
              HasSubstr("another order"));
  EXPECT_THAT(failure("u a 1\nu b 2\n", {.format = Format::lines, .skip_bad_rows = true}),
              HasSubstr("has a line already"));
}

}  // namespace
}  // namespace hyperclr
