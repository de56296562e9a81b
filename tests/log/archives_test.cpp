// gzip, zstd and zip: whole ones read like plain text, and no other is ever taken for whole.
#include <array>

#include "tests/log/log_fixture.h"
#include "tests/log/packers.h"

namespace hyperclr {
namespace {

ReadOptions lenient() { return {.format = Format::pairs, .skip_bad_rows = true}; }

class Archives : public LogFixture, public testing::WithParamInterface<Packer> {};

TEST_P(Archives, ReadLikePlainTextWhateverTheirName) {
  std::string text = "user,item\n";
  for (int i = 0; i < 60'000; ++i) text += fmt::format("{},{}\n", i % 97, i * 7919 % 100'003);
  EXPECT_EQ(sequences_of(GetParam()(text)), sequences_of(text));
}

TEST_P(Archives, CutOffAnywhereAreAnError) {
  const std::string whole = GetParam()("u a\nu b\nv c\n");
  for (size_t size = 4; size < whole.size(); ++size) {
    EXPECT_THAT(failure(whole.substr(0, size), lenient()), HasSubstr("cut off")) << size;
  }
}

TEST_P(Archives, NoChangedByteGivesAnotherLog) {
  const std::string whole = GetParam()("u apple\nu banana\nv cherry\n");
  int failures = 0;
  for (size_t place = 4; place < whole.size(); ++place) {
    for (const int bit : {1, 8, 32}) {
      std::string damaged = whole;
      damaged[place] = static_cast<char>(damaged[place] ^ bit);
      try {
        EXPECT_EQ(sequences_of(damaged, lenient()), "u apple banana|v cherry|") << place;
      } catch (const std::runtime_error&) {
        ++failures;
      }
    }
  }
  EXPECT_GT(failures, 60);
}

std::string packer_name(const testing::TestParamInfo<Packer>& packer) {
  return std::array{"gzip", "zstd", "zip", "stored_zip"}[packer.index];
}

INSTANTIATE_TEST_SUITE_P(Each, Archives, testing::Values(gzipped, zstd_packed, zipped, zip_stored),
                         packer_name);

using Archive = LogFixture;

TEST_F(Archive, JoinedOnesAreOneFile) {
  for (const auto pack : {gzipped, zstd_packed}) {
    EXPECT_EQ(sequences_of(pack("user,item\nu,a\n") + pack("") + pack("u,b\n")), "u a b|");
    EXPECT_THAT(failure(pack("user,item\nu,a\n") + "u,b\nu,c\n"), HasSubstr("damaged"));
  }
  EXPECT_EQ(sequences_of(gzipped("user,item\nu,a\n") + std::string(512, '\0')), "u a|");
}

TEST_F(Archive, SmallOneMayPackAsWellAsABomb) {
  std::string text = "user,item\n";
  for (int i = 0; i < 500'000; ++i) text += "ann,tea\n";
  for (const Packer pack : {gzipped, zstd_packed, zipped}) {
    EXPECT_EQ(read(pack(text)).histories.items.size(), 500'000);
  }
}

TEST_F(Archive, ZipOfSeveralFilesNeedsOneNamed) {
  const std::string log = "user,item\nu,a\n";
  EXPECT_EQ(sequences_of(zip_of({{"__MACOSX/._log", "x"}, {"log", log}})), "u a|");

  const auto zip = write(zip_of({{"d/titles.csv", "a,Tea\n"}, {"d/log.csv", log}}), "all.zip");
  EXPECT_THAT(failure_of_files({zip}), HasSubstr("'d/titles.csv', 'd/log.csv'; name one"));
  EXPECT_EQ(sequences(read_files({zip / "d/log.csv"})), "u a|");
  EXPECT_THAT(failure_of_files({zip / "other"}), HasSubstr("name one"));
  EXPECT_THAT(failure_of_files({write(log) / "other"}), HasSubstr("Not a directory"));
  EXPECT_THAT(failure(zip_of({{"[Content_Types].xml", ""}})), HasSubstr("save the sheet as CSV"));
}

}  // namespace
}  // namespace hyperclr
