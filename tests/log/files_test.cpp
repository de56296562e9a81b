// The lines and pairs formats, and what holds for any file: line ends, several at once.
#include "include/hyperclr/errors.h"
#include "model/data/read/limits.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

ReadOptions lines() { return {.format = Format::lines}; }
ReadOptions pairs() { return {.format = Format::pairs}; }

using Files = LogFixture;

TEST_F(Files, ReadsLinesAndPairs) {
  const Log log = read("2 b a  b\n\n1\t007 7 \r\n", lines());
  EXPECT_EQ(sequences(log), "2 b a b|1 007 7|");
  EXPECT_THAT(log.histories.times, IsEmpty());
  EXPECT_EQ(sequences_of("\xef\xbb\xbf# a comment\nuser item\n2 b\n1\tc\n2 a", pairs()),
            "2 b a|1 c|");
}

TEST_F(Files, NeverGuessesAFormat) {
  for (const char* text : {"1 2\n1 3\n", "1\t2\n1\t3\n", "1 2 3 4\n2 5\n"}) {
    EXPECT_THAT(failure(text), AllOf(HasSubstr("--format pairs"), HasSubstr("--format lines")));
  }
}

TEST_F(Files, WrongFormatIsRefused) {
  EXPECT_THAT(failure("1 2\n1 3 1700000000\n", pairs()), HasSubstr("line 2: '1 3 1700000000'"));
  EXPECT_THAT(failure("1,2,2024-03-12 15:50\n", pairs()), HasSubstr("--format csv"));
  EXPECT_THAT(failure("item user\n1 2\n", pairs()), HasSubstr("the item before the user"));
  EXPECT_THAT(failure("1 2 1700000000\n1 3 1700000001\n", lines()), HasSubstr("line 2: user '1'"));
  EXPECT_THAT(failure("1 2\n3\n", lines()), HasSubstr("line 2: '3' is not"));
  EXPECT_THROW(read("1 2\n", {.format = Format::pairs, .columns = {.user = "2"}}), UsageError);
}

TEST_F(Files, SaysWhyAFileIsNoLog) {
  EXPECT_THAT(failure_of_files({folder / "absent"}), HasSubstr("absent: cannot read it: No such"));
  EXPECT_THAT(failure_of_files({folder}), HasSubstr("holds no events"));
  for (const char* text : {"", "\n \n", "user,item\n"}) {
    EXPECT_THAT(failure(text), HasSubstr("no events"));
  }
  EXPECT_THAT(failure("", lines()), HasSubstr("no events"));
  EXPECT_THAT(failure({"u\0s\0", 4}), HasSubstr("--encoding"));
  EXPECT_THAT(failure(R"({"user": 1, "item": 2})", {.format = Format::csv}), HasSubstr("jsonl"));
  EXPECT_THROW(read_files({}), UsageError);
}

TEST_F(Files, LongLinesPassUpToTheLimit) {
  std::string text = "u";
  for (int i = 0; i < 200'000; ++i) text += " " + std::to_string(i);
  EXPECT_EQ(read(text, lines()).item_ids.size(), 200'000);
  EXPECT_THAT(failure("u a\n" + std::string(kMaxLineBytes + 1, 'x'), lines()),
              HasSubstr("line 2: the line is longer than the limit"));
}

TEST_F(Files, CountsLinesWhereverABlockEnds) {
  std::string rows;
  for (int i = 0; i < 60'000; ++i) rows += "u a\r\n";
  for (size_t shift = 0; shift < 5; ++shift) {
    EXPECT_THAT(failure(std::string(shift, ' ') + rows + "u\r\n", pairs()),
                HasSubstr("line 60001:"));
  }
}

TEST_F(Files, SeveralFilesMakeOneLog) {
  const auto march = write("user,item,time\nu,c,1710255000\nv,a,1710255000\n", "march");
  const auto january = write("date;product;customer\n2024-01-20;b;u\n", "january");
  EXPECT_EQ(sequences(read_files({march, january})), "u b c|v a|");

  const auto timeless = write("user,item\nu,d\n", "timeless");
  EXPECT_THAT(failure_of_files({march, timeless}), HasSubstr("time=none"));
  EXPECT_THAT(failure_of_files({timeless, march}), HasSubstr("time=none"));
  EXPECT_EQ(sequences(read_files({write("u a\n", "1"), write("u b\n", "2")}, lines())), "u a b|");
}

}  // namespace
}  // namespace hyperclr
