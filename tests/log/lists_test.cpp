// Titles, lists of ids and single times.
#include "model/data/read/lists.h"

#include "include/hyperclr/errors.h"
#include "model/data/read/time_column.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

class Lists : public LogFixture {
 protected:
  std::vector<std::string> titles(std::string_view text) {
    return read_titles(write(text), std::vector<std::string>{"007", "7", "8"}, {});
  }
};

TEST_F(Lists, TitlesAsPeopleSaveThem) {
  for (const char* text : {
           "7,\"Tea, green\"\n007,Thé\n9,Other\n",
           "7,Tea, green\n007,Thé\n",
           "7\tTea, green\n007\tThé\n",
           "7::Tea, green::Drink|Hot\n007::Thé::Drink\n",
           "7|Tea, green|1\n007|Thé|2\n",
           "movieId,title,genres\n7,\"Tea,\ngreen\",A|B\n007,Thé,A|B\n",
           "\ufeffStock;;\r\nName;Price;SKU\r\nTea, green;1,5;7\r\n;;\r\nThé;2,5;007\r\n",
           "Nummer;Bezeichnung\n7;Tea, green\n007;Thé\n7;Again\n",
       }) {
    EXPECT_THAT(titles(text), ElementsAre("Thé", "Tea, green", "")) << text;
  }
}

TEST_F(Lists, WrongTitlesAreRefused) {
  for (const char* text :
       {"", "7\n8\n", "1,Other\n", "7,Th\xe9\n", "7,\x1b[31m\n", "7,\"Tea\n8,x\n"}) {
    EXPECT_THROW(titles(text), std::runtime_error) << text;
  }
}

TEST_F(Lists, IdsAsPeopleSaveThem) {
  EXPECT_THAT(
      read_id_list(write("\xef\xbb\xbf"
                         "007\r\n\r\n 7 \r\n\"a, \"\"b\"\"\"\r\n\"\"\r\nc, d\r\n'-1\r\n12\" disc")),
      ElementsAre("007", "7", "a, \"b\"", "c, d", "-1", "12\" disc"));
  EXPECT_THAT(read_id_list(write("")), IsEmpty());
  EXPECT_THROW(read_id_list(write("7\tTea\n")), std::runtime_error);
}

TEST_F(Lists, IdsInASpreadsheetsTable) {
  for (const char* text : {
           "007;;\r\n-1;;\r\n;;\r\na, b;;\r\n",
           "007,\n'-1,\n\"a, b\",\n",
           "sku,stock\n007,0\n-1,0\n\n\"a, b\",0\n",
           "Sold out;\n;\nName;Product ID\nTea, green;007\nMug;-1\nPot;a, b\n",
           "Sold out\nid\ttitle\n007\tTea\n-1\t\na, b\tPot\n",
           "```csv\nsku,stock\n007,0\n-1,0\n\"a, b\",0\n",
           "Details,Counts\nsku,stock\n007,0\n-1,0\n\"a, b\",0\n",
           "user,rank,item,score\nann,1,007,0.5\nann,2,'-1,0.2\nann,3,\"a, b\",0.1\n",
       }) {
    EXPECT_THAT(read_id_list(write(text)), ElementsAre("007", "-1", "a, b")) << text;
  }
}

TEST_F(Lists, IdsWithSeparatorsMakeNoTable) {
  EXPECT_THAT(read_id_list(write("a,1\nb,2\n")), ElementsAre("a,1", "b,2"));
  EXPECT_THAT(read_id_list(write("a;\nb\n")), ElementsAre("a;", "b"));
  EXPECT_THAT(read_id_list(write("item, blue\nmug\n")), ElementsAre("item, blue", "mug"));
  EXPECT_THAT(read_id_list(write("item|1\nitem|2\n")), ElementsAre("item|1", "item|2"));
  EXPECT_THAT(read_id_list(write("mug\nitem, blue\n")), ElementsAre("mug", "item, blue"));
}

TEST_F(Lists, IdsThatMatchOnlyOnceSplitOrRespelledAreRefused) {
  const std::vector<std::string> items{
      "thé", "mug", "007", "11", "a,b", "4006381333931", "1234567890123456789"};
  const auto listed = [&](const char* text) {
    return read_id_list(write(text), {.item_ids = items});
  };
  for (const char* text :
       {"mug,0\n", "mug;0\n11\n", "Nr;Bestand\n7;0\n", "mug 11\n", "[\"mug\", 11]", "11\n7\n",
        "11.0\n", "MUG\n", "the\u0301\n", "mug\u00a0\n", "item_id,stock\n,0\n",
        "4.006381333931E+12\n", "4.00638E+12\n", "1234567890123450000\n"}) {
    EXPECT_THROW(listed(text), std::runtime_error) << text;
  }
  EXPECT_THAT(listed("a,b\nmug 2\n007\n7\nnew\n"), ElementsAre("a,b", "mug 2", "007", "7", "new"));
  EXPECT_THROW(read_titles(write("mug,Mug\n7,Tea\n"), items, {}), std::runtime_error);
}

TEST_F(Lists, AHeaderAloneIsEmptyOnPurpose) {
  for (const char* text : {"item_id\n", "sku,stock\r\n", "\"item_id\"\n"}) {
    EXPECT_THAT(read_id_list(write(text), {.refuse_blank = true}), IsEmpty()) << text;
  }
  EXPECT_THAT(read_id_list(write("book\nmug\n")), ElementsAre("book", "mug"));
  EXPECT_THROW(read_id_list(write("\n"), {.refuse_blank = true}), std::runtime_error);
}

TEST_F(Lists, InAnotherEncoding) {
  EXPECT_THAT(read_id_list(write("th\xe9\n"), {.encoding = "cp1252"}), ElementsAre("thé"));
  EXPECT_THAT(read_titles(write("7,Th\xe9\n"), std::vector<std::string>{"7"}, {}, "cp1252"),
              ElementsAre("Thé"));
}

TEST(OneTime, TakesWhatALogTakes) {
  for (const char* text : {"1710201600", "1710201600000", "20240312", " 2024-03-12T01:00+01:00"}) {
    EXPECT_EQ(parse_time(text), 1'710'201'600 * kSecond) << text;
  }
  EXPECT_EQ(parse_time("12/03/2024", DateOrder::day_first), 1'710'201'600 * kSecond);
  for (const char* text : {"", "soon", "-1", "12/03/2024"}) {
    EXPECT_THROW(parse_time(text), UsageError) << text;
  }
  EXPECT_EQ(format_time(1'710'258'600'250'000), "2024-03-12 15:50:00.250000");
  EXPECT_EQ(format_time(-kSecond), "1969-12-31 23:59:59");
}

}  // namespace
}  // namespace hyperclr
