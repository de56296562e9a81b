// What we write of a log reads back as that log.
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

class Written : public LogFixture {
 protected:
  std::string round_trip(const Log& log) {
    save_csv(log, folder / "saved");
    const Log again = read_files({folder / "saved"});
    EXPECT_EQ(sequences(again), sequences(log));
    EXPECT_EQ(again.histories.times, log.histories.times);
    return contents(folder / "saved");
  }
};

TEST_F(Written, IdsSurviveTheirSpacesQuotesAndFirstBytes) {
  for (const char* id : {" u", R"(a, ""b"")", "{{", "[", "\ufeffa", "a;user;item;time;"}) {
    round_trip(read(fmt::format("n,user,item,time\n1,\"{0}\",\"{0}\",1\n2,\"{0}\",b,2\n", id)));
  }
}

TEST_F(Written, IdCannotPassForABetterHeader) {
  round_trip(read("{\"user\": \"u\", \"item\": \"a;user;item;time\"}"));
}

TEST_F(Written, TimesBecomeDatesWhereSecondsWouldBeMisread) {
  const auto time_of = [&](const char* time) {
    const std::string text = round_trip(read(fmt::format("user,item,time\nu,a,{}\n", time)));
    return text.substr(text.rfind(',') + 1);
  };
  EXPECT_EQ(time_of("1710255000.25"), "1710255000.250000\n");
  EXPECT_EQ(time_of("7"), "7\n");
  EXPECT_EQ(time_of("1969-07-21"), "1969-07-21 00:00:00\n");
  EXPECT_EQ(time_of("9999-12-31"), "9999-12-31 00:00:00\n");
  EXPECT_EQ(time_of("1970-08-23 06:18:32"), "1970-08-23 06:18:32\n");  // second 20240312
}

TEST_F(Written, OnlyOurOwnHeaderMakesAQuoteAMark) {
  const Log log = read("user_id,item_id\n-1,=a\n-1,'=a\n");
  EXPECT_EQ(sequences(log), "-1 =a '=a|");
  EXPECT_EQ(round_trip(log), "'user_id,'item_id\n'-1,'=a\n'-1,''=a\n");
  EXPECT_EQ(round_trip(read("user,item\n-1,a\n")), "user_id,item_id\n-1,a\n");
}

TEST_F(Written, SequencesReadBackAsLines) {
  const Log log = read("user;item\nKiosk 2;Tea, green\nKiosk 2;# 1\nDoe, J;Mug\n");
  std::ostringstream printed;
  write_sequences(log, printed);
  const Log again = read(printed.str(), {.format = Format::lines});
  EXPECT_EQ(again.user_ids, log.user_ids);
  EXPECT_EQ(again.item_ids, log.item_ids);
  EXPECT_EQ(read("u\ta b\nv\tc d\n", {.format = Format::lines}).item_ids.size(), 4);
}

}  // namespace
}  // namespace hyperclr
