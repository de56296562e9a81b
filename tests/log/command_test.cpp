// hyperclr_data as a user calls it: output, messages and exit status.
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using testing::StartsWith;

class DataCommand : public LogFixture {
 protected:
  int run(std::string_view arguments) { return run_in_folder(HYPERCLR_DATA_PROGRAM, arguments); }
};

TEST_F(DataCommand, PrintsSequencesAndNotesApart) {
  write("Title\nwho;what;when\nu;b;01/03/2024\nu;a;02/01/2024\n");
  EXPECT_EQ(run("sequences log --columns user=who,item=2,time=when --date-order dmy"), 0);
  EXPECT_EQ(out, "u\ta\tb\n");
  EXPECT_THAT(err, HasSubstr("the header is line 2"));
}

TEST_F(DataCommand, ReadsStandardInputAmongFiles) {
  write("user,item,time\nu,b,1710258602\n");
  write("user,item,time,kind\nu,a,1710258601,x\nv,a,1710258601,x\n", "piped");
  EXPECT_EQ(run("sequences --drop-user v log - <piped"), 0);
  EXPECT_EQ(out, "u\ta\tb\n");
  EXPECT_EQ(run("sequences - </dev/null"), 1);
  EXPECT_THAT(err, HasSubstr("standard input: it holds no events"));
}

TEST_F(DataCommand, StatsShowWhatWasUnderstood) {
  write("Date;Customer;SKU\n13/03/2024;u;a\n13/03/2024;u;b\n14/03/2024;u;a\n01/04/2024;v;a\n");
  EXPECT_EQ(run("stats log"), 0);
  EXPECT_EQ(out,
            "format            csv\n"
            "columns           user=Customer,item=SKU,time=Date\n"
            "date order        dmy\n"
            "users             2\n"
            "items             2\n"
            "events            4\n"
            "time range        2024-03-13 00:00:00 to 2024-04-01 00:00:00 UTC\n"
            "history length    min 1, median 1, mean 2.0, 90th percentile 3, max 3\n"
            "events per item   min 1, median 1, mean 2.0, 90th percentile 3, max 3\n"
            "short histories   1 (50.0%) have fewer than 3 events\n"
            "ties              1 (25.0%), in the order of the file\n"
            "repeats           1 (25.0%)\n");
}

TEST_F(DataCommand, SynthWritesOnlyItsFile) {
  EXPECT_EQ(run("synth --users 3 --items 4 --events 20 --seed 5 --out demo.csv"), 0);
  const std::string csv = contents(folder / "demo.csv");
  EXPECT_THAT(csv, StartsWith("user_id,item_id,timestamp\n1,"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 21);
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 3);  // out, err
}

TEST_F(DataCommand, HelpAndVersionSucceed) {
  EXPECT_EQ(run("--version"), 0);
  EXPECT_THAT(out, StartsWith("HyperCLR "));
  EXPECT_EQ(run("sequences --help"), 0);
  EXPECT_THAT(out, HasSubstr("--ties"));
}

TEST_F(DataCommand, WrongCallExitsWith2AndOneLine) {
  for (const char* arguments :
       {"", "sort", "sequences", "sequences log --format xml", "sequences log --columns who=1",
        "synth --users 5 --items 5 --events 1 --out x", "synth --users many", "stats - -",
        "stats log --min-count -1", "stats log --where x"}) {
    EXPECT_EQ(run(arguments), 2) << arguments;
    EXPECT_THAT(err, StartsWith("hyperclr_data: "));
    EXPECT_EQ(std::ranges::count(err, '\n'), 1) << err;
    EXPECT_EQ(out, "");
  }
}

TEST_F(DataCommand, OtherFailuresExitWith1) {
  write("u a\n");
  EXPECT_EQ(run("sequences absent"), 1);
  EXPECT_THAT(err, HasSubstr("absent: cannot read it"));
  EXPECT_EQ(run("sequences log --format pairs >/dev/full"), 1);
  EXPECT_THAT(err, HasSubstr("cannot write to standard output"));
  EXPECT_EQ(run("synth --users 1 --items 1 --events 1 --out absent/demo.csv"), 1);
  EXPECT_THAT(err, HasSubstr("absent/demo.csv: cannot write it"));
}

}  // namespace
}  // namespace hyperclr
