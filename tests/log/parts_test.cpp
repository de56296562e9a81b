// Ready-made splits, and RecBole's rows of a history and its target.
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

// "user,list,target|..." as a RecBole file.
std::string list_rows(std::string rows) {
  std::ranges::replace(rows, ',', '\t');
  std::ranges::replace(rows, '|', '\n');
  return "session_id:token\titem_id_list:token_seq\titem_id:token\n" + rows;
}

using ListRows = LogFixture;

TEST_F(ListRows, CountEachEventOnce) {
  for (const char* rows : {
           "u,a,b|u,a b,c|u,a b c,d|v,a,c",
           "u,a b c,d|u,a b,c|u,a,b|v,a,c",
           "u,a b,c|v,a,c|u,a b c,d|u,a,b",
           "u,a,b|u,a b,c|u,b c,d|v,a,c",
           "u,a,b|2,a b,c|3,a b c,d|v,a,c",
           "u,a b c,d|2,a b,c|3,a,b|v,a,c",
       }) {
    EXPECT_EQ(sequences_of(list_rows(rows)), "u a b c d|v a c|") << rows;
  }
  EXPECT_EQ(sequences_of(list_rows("u,c d e f,g|u,b c d e,f|u,a b c d,e|u,a b c,d")),
            "u a b c d e f g|");
  EXPECT_EQ(sequences_of(list_rows("u,a,b|u,x,y|u,x y,z")), "u a b x y z|");
}

TEST_F(ListRows, StayWholeInHeldOutPartsWhichShareTheItems) {
  const std::vector train{write(list_rows("u,a,b|u,a b,a"), "train")};
  const std::vector valid{write(list_rows("u,a b a,c|u,a b a c,a"), "valid")};
  const std::vector test{write("user,item\nw,d\nw,d\n", "test")};
  const Parts parts = read_parts(train, valid, test, {.filters = {.dedupe = true}}, {});
  EXPECT_EQ(sequences(parts.train), "u a b|");
  EXPECT_EQ(sequences(parts.valid), "u a b a c|u a b a c a|");
  EXPECT_EQ(sequences(parts.test), "w d d|");
  EXPECT_TRUE(parts.valid.whole_histories);
  EXPECT_FALSE(parts.train.whole_histories || parts.test.whole_histories);

  const auto all = read("user,item\nu,d\nu,c\nu,b\nu,a\n").item_ids;
  for (const Log* part : {&parts.train, &parts.valid, &parts.test}) EXPECT_EQ(part->item_ids, all);
}

}  // namespace
}  // namespace hyperclr
