// Logs as shops, warehouses and spreadsheets export them.
#include <fstream>

#include "include/hyperclr/errors.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

namespace fs = std::filesystem;

using Exports = LogFixture;

ReadOptions where(std::string_view condition, std::string_view columns = "user=user") {
  return {.columns = parse_columns(columns), .filters = {.where = {parse_where(condition)}}};
}

TEST_F(Exports, AStrayQuoteInTabSeparatedTextIsACharacter) {
  const std::string header = "user\titem\ttitle\ttime\n";
  EXPECT_EQ(sequences_of(header + "u\ta\t\"Top\t1\nu\tb\tx\t2\nu\tc\t9\"\t3\nu\td\t\"y\t4\n"),
            "u a b c d|");
  EXPECT_EQ(sequences_of(header + "u\ta\t\"Top\" ten\t1\n\nu\tb\tx\t2\n"), "u a b|");
  EXPECT_EQ(sequences_of("user\titem\tx\ty\nu\ta\t\"Top\t9\"\nu\tb\tx\ty\n"), "u a b|");
  EXPECT_EQ(sequences_of("user\titem\tnote\nu\ta\t\"two\nlines\"\nu\tb\t\"a\ttab\"\n"), "u a b|");
}

TEST_F(Exports, AQuoteThatSwallowsRowsOfCsvIsRefused) {
  const std::string header = "user,item,title,time\n";
  EXPECT_THAT(failure(header + "u,a,\"Top,2024-03-01\nu,b,9\",2024-03-02\n"),
              HasSubstr("line 2: a quote swallows"));
  EXPECT_EQ(sequences_of(header + "u,a,\"red, big\none, two, three\",2024-03-02\n"), "u a|");
  for (const char* title : {R"("9\", red")", R"("9\"")"}) {
    EXPECT_THAT(failure(header + "u,a," + title + ",1\nu,b,x,2\n"), HasSubstr("backslash"));
  }
}

TEST_F(Exports, AnOrdersOwnCellsHoldForAllItsRows) {
  const std::string shopify =
      "Name,user,Status,Coupon,Created at,Lineitem sku,Lineitem note\n"
      "#1,ann,paid,TEN,2024-03-01,a,gift\n#1,ann,,,2024-03-01,b,\n"
      "#2,bob,void,,2024-03-02,a,\n#2,bob,,,2024-03-02,c,\n";
  EXPECT_EQ(sequences_of(shopify, where("Status=paid")), "ann a b|");
  EXPECT_EQ(sequences_of(shopify, where("Status!=paid")), "bob a c|");
  EXPECT_EQ(sequences_of(shopify, where("Coupon=TEN")), "ann a b|");
  EXPECT_EQ(sequences_of(shopify, where("Lineitem note=gift")), "ann a|");
  EXPECT_EQ(sequences_of("order_id,user,date,sku\n1,ann,2024-03-01,a\n1,,,b\n2,bob,2024-03-01,c\n"),
            "ann a b|bob c|");
  EXPECT_THAT(failure("user,date,sku\nann,2024-03-01,a\n,,b\n"), HasSubstr("continues the row"));
}

TEST_F(Exports, AnEmptyCellOfAnOrdinaryTableStaysEmpty) {
  EXPECT_EQ(
      sequences_of("order_id,user,sku,state\n1,u,a,back\n1,u,b,\n2,u,c,\n", where("state!=back")),
      "u b c|");
}

TEST_F(Exports, SeveralItemsInARowAreRefused) {
  const std::string wide = "user,Product 1 id,Product 2 id,time\nu,a,b,1\n";
  for (const ReadOptions& options : {ReadOptions{}, with_columns("item=2")}) {
    EXPECT_THAT(failure(wide, options), AllOf(HasSubstr("'Product 2 id'"), HasSubstr("melt")));
  }
  EXPECT_THAT(failure("user,sku,sku.1\nu,a,b\n"), HasSubstr("'sku.1'"));
  EXPECT_THAT(failure("user,item\nu,\"['a', 'b']\"\n"), HasSubstr("lists of items"));
  EXPECT_THAT(failure("user,skus\nu,a\nv,a|b\n", with_columns("item=skus")),
              HasSubstr("lists of items"));
  EXPECT_EQ(sequences_of("c1,c2\nu,7\n", with_columns("user=c1,item=c2")), "u 7|");
}

TEST_F(Exports, EachElementOfTheItemsArrayIsARow) {
  const std::string events =
      R"({"user_pseudo_id":"u","event_date":"20240301","event_timestamp":1709287202000000,"items":[]}
{"items":[{"item_id":"c"}],"user_pseudo_id":"u","event_date":"20240301","event_timestamp":1709287201000000}
{"user_pseudo_id":"u","event_date":"20240301","event_timestamp":1709287200000000,"items":[{"n":2,"item_id":"a"},{"item_id":"b"}]}
)";
  EXPECT_EQ(sequences_of(events), "u a b c|");
  EXPECT_EQ(sequences_of(events, where("items.n>1", "item=items.item_id")), "u a|");
  EXPECT_EQ(sequences_of(R"({"user":"u","cart":{"skus":[7,"8"]}})", with_columns("item=cart.skus")),
            "u 7 8|");
}

TEST_F(Exports, RowsWithoutAnIdAreCountedAndLeftOut) {
  EXPECT_EQ(
      sequences_of("user,item\nu,nan\nu,\\N\nu,(not set)\n,a\nNULL,a\nu,<NA>\nu,#N/A\nNA,b\n"),
      "u nan|NA b|");
  EXPECT_THAT(notes, Contains(HasSubstr("2 rows without a user")));
  EXPECT_THAT(notes, Contains(HasSubstr("4 rows without an item")));
  EXPECT_THAT(notes, Contains(HasSubstr("--drop-item nan")));
  EXPECT_EQ(sequences_of("u a \\N b\n\\N c\n", {.format = Format::lines}), "u a b|");
  EXPECT_THAT(failure("user,item\n,a\n"), HasSubstr("1 row without a user"));
}

TEST_F(Exports, ASessionIsTheUserOnlyIfNoOtherIs) {
  EXPECT_EQ(sequences_of("session_id,user_id,item\ns,u,a\nt,u,b\nt,,c\n"), "u a b|");
  EXPECT_EQ(sequences_of("session_id,item\ns,a\n"), "s a|");
  const std::string guests = "session_id,user_id,item\ns,u,a\nt,,b\nt,NA,c\n";
  EXPECT_THAT(failure(guests), AllOf(HasSubstr("user=session_id"), HasSubstr("user=user_id")));
  EXPECT_EQ(sequences_of(guests, with_columns("user=session_id")), "s a|t b c|");
}

TEST_F(Exports, RoundedIdsAreRefused) {
  for (const char* id :
       {"4.00638E+12", "4,00638E+12", "4E+12", "4.00638E12", "1.2345678901234568e+18",
        "1.2345678901234568e+16", "12345678901234568.0"}) {
    EXPECT_THAT(failure(fmt::format("user;item\nu;{}\n", id)), HasSubstr("rounded")) << id;
    EXPECT_THAT(failure(fmt::format("user;item\n{};a\n", id)), HasSubstr("rounded")) << id;
  }
  EXPECT_THAT(failure("user,item\nu,1234567890123450000\nu,2234567890123470000\n"),
              HasSubstr("rounded to 15 digits"));
  EXPECT_EQ(sequences_of("user,item\n1.5,5E10\n1.5,1234567890123450001\n"),
            "1.5 5E10 1234567890123450001|");
}

TEST_F(Exports, FilesThatSpellIdsDifferentlyAreRefused) {
  EXPECT_THAT(failure_of_files(
                  {write("user,item\nu,1\nu,2\n"), write("user,item\nv,1.0\nv,2.0\n", "later")}),
              HasSubstr("'1.0' for '1'"));
}

TEST_F(Exports, AZonesNameMayFollowItsOffset) {
  for (const char* zone :
       {" +0100 CET", " +0100 +01", "+01:00[Europe/Paris]", " GMT+0100 (Central European Time)"}) {
    EXPECT_THAT(
        read(fmt::format("user,item,time\nu,a,2024-03-12 16:50:00{}\n", zone)).histories.times,
        ElementsAre(1'710'258'600'000'000));
  }
}

TEST_F(Exports, AFolderIsReadWithoutItsMarkers) {
  const fs::path parts = folder / "parts";
  fs::create_directories(parts / "day=2");
  std::ofstream(parts / "_SUCCESS").flush();
  std::ofstream(parts / "part-0.csv").flush();
  std::ofstream(parts / ".part-1.csv.crc") << "crc";
  std::ofstream(parts / "part-1.csv") << "user,item,time\nu,a,1\n";
  std::ofstream(parts / "day=2/part-0.csv") << "user,item,time\nu,b,2\n";
  EXPECT_EQ(sequences(read_files({parts})), "u a b|");
  EXPECT_EQ(sequences(read_files({parts / "_SUCCESS", parts / "part-1.csv"})), "u a|");
  fs::create_directory(parts / "_delta_log");
  EXPECT_THAT(failure_of_files({parts}), HasSubstr("Delta"));
}

TEST_F(Exports, Utf16IsReadUnaskedAndOtherEncodingsByName) {
  std::u16string text = u"\ufeffuser\titem\r\n";
  // Past one block, so that a character is cut in two.
  for (int row = 0; row < 20'000; ++row) text += row == 0 ? u"uu\té\r\n" : u"v\t😀😀\r\n";
  const std::string bytes(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  EXPECT_THAT(read(bytes).item_ids, testing::UnorderedElementsAre("é", "😀😀"));
  EXPECT_THAT(failure(bytes + 'x'), HasSubstr("not 'UTF-16'"));

  const std::string western = "user,item\nu,th\xe9\x99\n";
  EXPECT_THAT(failure(western), HasSubstr("--encoding"));
  const Log log = read(western, {.encoding = "cp1252"});
  EXPECT_EQ(sequences(log), "u thé™|");
  EXPECT_EQ(sequences_of(western, log.reading), "u thé™|");
  EXPECT_EQ(sequences_of("\ufeffuser,item\nu,é\n", log.reading), "u é|");
  EXPECT_THAT(failure(western, {.encoding = "ascii"}), HasSubstr("line 2"));
  EXPECT_THROW(read(western, {.encoding = "klingon"}), UsageError);
}

}  // namespace
}  // namespace hyperclr
