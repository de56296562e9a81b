#include "include/hyperclr/errors.h"
#include "model/data/read/limits.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using Csv = LogFixture;

TEST_F(Csv, SortsByTimeAndKeepsUsersInOrderOfAppearance) {
  const Log log = read("user,item,time\nbo,c,30\nal,a,20\nbo,b,10\nbo,a,30\n");
  EXPECT_EQ(sequences(log), "bo b c a|al a|");
  EXPECT_THAT(log.histories.offsets, ElementsAre(0, 3, 4));
  EXPECT_THAT(log.histories.times, ElementsAre(10'000'000, 30'000'000, 30'000'000, 20'000'000));
}

TEST_F(Csv, UntidyFilesReadLikeACleanOne) {
  for (const char* text : {
           "user;item;time\nu;b;2\nu;a;1\n",
           "user\titem\ttime\nu\tb\t2\nu\ta\t1",
           "\xef\xbb\xbfuser,item,time\r\nu,b,2\r\nu,a,1\r\n",
           "user,item,time\ru,b,2\ru,a,1\r",
           "\n\nuser,item,time\n\nu,b,2\n,,\n  \nu,a,1\n\n",
           "Orders, all shops;;\n\nuser;item;time\nu;b;2\nu;a;1\n",
           "\"Unclosed title\nuser,item,time\nu,b,2\nu,a,1\n",
           "By customer, product\nuser,item,time\nu,b,2\nu,a,1\n",
           "\"user\",\"item\",\"time\"\n\"u\",\"b\",\"2\"\n\"u\",\"a\",\"1\"\n",
           "user , item , time\n u , b , 2\nu,a,1 \n",
           "user,item,time\nu,b,2,\nu,a,1,\n",
           "user,item,time,\nu,b,2\nu,a,1\n",
           ",user,item,time\n0,u,b,2\n1,u,a,1\n",
           "user,item,time\nu,b,2\n\xef\xbb\xbfuser,item,time\nu,a,1\n",
           "user,item,time,review\nu,b,2,\"good,\n\n\"\"very\"\"\"\nu,a,1,a 12\" disc\n",
       }) {
    EXPECT_EQ(sequences_of(text), "u a b|") << text;
  }
}

TEST_F(Csv, KnowsUsualHeaders) {
  for (const std::string header :
       {"userId,movieId,timestamp", "USER_ID,Item ID,Time (UTC)", "visitorid,itemid,ts",
        "user_id:token,item_id:token,timestamp:float", "customer_id,article_id,t_dat",
        "use_ID,ite_ID,time", "user_id,parent_asin,timestamp_ms", "Customer,Product,Order date"}) {
    EXPECT_EQ(sequences_of(header + "\nu,b,2\nu,a,1\n"), "u a b|") << header;
  }
  EXPECT_EQ(sequences_of("user,product,product_id\nu,Tea,7\n"), "u 7|");
}

TEST_F(Csv, IdsAreOpaqueText) {
  EXPECT_EQ(sequences_of("user,item\n007,7\n7,007\n7,7.0\n7,\"Thé, \"\"vert\"\"\"\n"),
            "007 7|7 007 7.0 Thé, \"vert\"|");
}

TEST_F(Csv, ItemNumbersComeFromTheIdsAlone) {
  const auto ids = read("user,item\nu,1\nu,2\nu,3\nu,4\nu,5\nu,6\n").item_ids;
  EXPECT_EQ(read("user,item\nv,6\nw,4\nv,5\nv,1\nv,3\nw,2\n").item_ids, ids);
  // Pinned, because another order would change what every seed trains.
  EXPECT_THAT(ids, ElementsAre("5", "3", "2", "6", "4", "1"));
}

TEST_F(Csv, ColumnsOptionOverridesTheHeader) {
  const char* text = "user,item,time,Wer,Was,Wann\nu,a,1,v,y,2\nu,b,2,v,x,1\n";
  EXPECT_EQ(sequences_of(text, with_columns("user=wer,item=Was,time=6")), "v x y|");
  EXPECT_EQ(sequences_of(text, with_columns("item=5")), "u y x|");
  EXPECT_EQ(sequences_of("wer;was\nu1;a1\n", with_columns("user=1,item=2")), "u1 a1|");
}

TEST_F(Csv, WrongColumnsOptionIsAWrongCall) {
  for (const char* text : {"", "user", "user=", "usr=1", "user=1,user=2", "user=1,"}) {
    EXPECT_THROW(parse_columns(text), UsageError) << text;
  }
  for (const char* text : {"user=nobody", "user=4", "user=0", "user=item", "time=1", "time=3+"}) {
    EXPECT_THROW(read("user,item,time\nu,a,1\n", with_columns(text)), UsageError) << text;
  }
}

TEST_F(Csv, NeverGuessesAColumn) {
  EXPECT_THAT(failure("clientId,userId,itemId\n1,2,3\n"),
              AllOf(HasSubstr("'clientId', 'userId'"), HasSubstr("--columns user=")));
  EXPECT_THAT(failure("user,asin,parent_asin\n1,2,3\n"), HasSubstr("--columns item="));
  EXPECT_THAT(failure("user,item,date,timestamp\n1,2,2024-03-12,4\n"),
              HasSubstr("--columns time="));
  EXPECT_THAT(failure("who,what\n1,2\n"), HasSubstr("--columns user="));
}

TEST_F(Csv, WithoutAHeaderNeedsItsColumnsByNumber) {
  const char* text = "b,u,5.0,1700000002\na,u,3.0,1700000001\n";
  EXPECT_THAT(failure(text), HasSubstr("--format csv --columns user=N"));
  EXPECT_EQ(sequences_of(text, with_columns("user=2,item=1,time=4")), "u a b|");
  EXPECT_THAT(failure(text, with_columns("user=2,item=1")), HasSubstr("may be in column 4"));
  EXPECT_EQ(sequences_of("customer,book,1700000001\n", with_columns("user=1,item=2,time=3")),
            "customer book|");
}

TEST_F(Csv, NeverPassesOverATimeColumn) {
  const char* text = "user,item,wann\nu,b,2024-03-13\nu,a,2024-03-12\n";
  EXPECT_THAT(failure(text), AllOf(HasSubstr("'wann'"), HasSubstr("time=none")));
  EXPECT_EQ(sequences_of(text, with_columns("time=wann")), "u a b|");
  EXPECT_EQ(sequences_of(text, with_columns("time=none")), "u b a|");
  EXPECT_THAT(failure("user,item,click_time\nu,b,2\n"), HasSubstr("'click_time'"));
  EXPECT_THAT(failure("user,item,date,seen\nu,b,2024-03-12,1710255000\n"),
              HasSubstr("'date', 'seen'"));

  EXPECT_THAT(read("user,item,rating\nu,b,2\n").histories.times, IsEmpty());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("no time column")));
  read("user,item,date,shipped\nu,b,2024-03-12,2024-03-14\n");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("not 'shipped'")));
}

TEST_F(Csv, JoinsADateAndATimeOfDay) {
  const std::string rows = "\nu,b,2024-03-12,15:50\nu,a,2024-03-12,9:05\n";
  EXPECT_EQ(sequences_of("user,item,date,time" + rows), "u a b|");
  EXPECT_THAT(failure("user,item,date,uhr" + rows), HasSubstr("--columns time=3+4"));
  EXPECT_EQ(sequences_of("user,item,date,uhr" + rows, with_columns("time=date+uhr")), "u a b|");
  EXPECT_EQ(sequences_of("user,item,date,uhr" + rows, with_columns("time=date")), "u b a|");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("'uhr' is unused")));
}

TEST_F(Csv, BrokenRowNamesItsLine) {
  const std::string start = "user,item,time,review\nu,a,1,\"two\nlines\"\n";
  for (const auto& [row, problem] : std::vector<std::pair<std::string, std::string>>{
           {"u,b,2", "expected 4 columns, found 3"},
           {"u,b,c,2,", "expected 4 columns, found 5"},
           {",b,,", "the row has an item, but no user and no time"},
           {"u,b,,", "the time is empty"},
           {"u,b,soon,", "cannot read the time 'soon'"},
           {"u,b,2,\"open\nu,c,3,", "a quote is never closed"},
           {"u,b,2,\"open\nu,c,3,\"next\"", "a quote is not closed"},
           {"u,caf\xe9,2,", "the item id 'caf\\xe9'"},
           {"u,\x1b[31m\xc2\x9b,2,", R"(the item id '\x1b[31m\xc2\x9b')"},
           {"u," + std::string(kMaxIdBytes + 1, 'x') + ",2,", "the item id 'xxx"},
           {std::string(kMaxColumns, ','), "the row has more than the limit"},
       }) {
    const std::string message = failure(start + row + "\n");
    EXPECT_THAT(message, HasSubstr("log, line 4: " + problem));
    EXPECT_LT(message.size(), 300);
  }
}

TEST_F(Csv, OpenQuoteStopsAtTheRowLimit) {
  std::string text = "user,item\nu,a\nu,\"b\n";
  while (text.size() < kMaxLineBytes + 1000) text += std::string(999, 'x') + "\n";
  EXPECT_THAT(failure(text), HasSubstr("line 3: a quote is still open after the limit"));
}

}  // namespace
}  // namespace hyperclr
