// A log past a limit of docs/limits.md is refused in little time and memory.
#include "model/data/read/limits.h"

#include "tests/log/log_fixture.h"
#include "tests/log/packers.h"
#include "tests/support/capped.h"

namespace hyperclr {
namespace {

constexpr const char* kBomb = "500 times its size";

std::string repeated(std::string_view piece, size_t count) {
  std::string text(piece);
  while (text.size() < count * piece.size()) text += text;
  return text.substr(0, count * piece.size());
}

// A thousand frames, which unpack to 16 GB of sound rows.
std::string bomb_of(Packer pack, std::string_view row = "a,b\n") {
  return pack("user,item\nu,i\n") + repeated(pack(repeated(row, (16 << 20) / row.size())), 1000);
}

std::string json_with_keys(size_t count) {
  std::string line = R"({"user":1,"item":2)";
  for (size_t key = 0; key < count; ++key) line += fmt::format(R"(,"{}":0)", key);
  return line + "}\n";
}

class Limits : public LogFixture {
 protected:
  void SetUp() override {
    LogFixture::SetUp();
    if (!kCanCapMemory) GTEST_SKIP() << "a sanitizer needs more address space than the cap";
  }

  int run(const std::string& arguments, int megabytes = 256, int seconds = 3) {
    return run_in_folder("prlimit", capped(HYPERCLR_DATA_PROGRAM, megabytes, seconds) + arguments);
  }

  void expect_refusal(std::string_view file, const char* cause, const std::string& options = "") {
    write(file);
    EXPECT_EQ(run("stats log " + options), 1) << cause;
    EXPECT_THAT(err, HasSubstr(cause));
  }
};

TEST_F(Limits, OfLinesRowsAndIds) {
  const std::string header = "user,item\n";
  expect_refusal(header + std::string(kMaxLineBytes + 1, 'x'), "limit of 16 MiB");
  expect_refusal(header + "u,\"" + repeated("a\n", kMaxLineBytes / 2), "limit of 16 MiB");
  expect_refusal(header + "u," + std::string(kMaxIdBytes + 1, 'x'), "limit of 4096 bytes");
  expect_refusal(header + std::string(kMaxLineBytes, ','), "limit of 16384 columns");
  expect_refusal(header + repeated("\"\",", kMaxLineBytes / 4), "limit of 16384 columns");
  expect_refusal(json_with_keys(kMaxColumns), "limit of 16384 columns");
  expect_refusal(repeated("a title\n", kOpeningLines) + header + "u,i\n", "no header");
  expect_refusal(R"({"user":1,"a":)" + repeated(R"({"a":)", 1'000'000) + R"({"item":2})" +
                     std::string(1'000'001, '}'),
                 "usual name for the item");
}

TEST_F(Limits, EndlessInputIsRefused) {
  EXPECT_EQ(run("stats /dev/zero"), 1);
  EXPECT_THAT(err, HasSubstr("zero byte"));
}

TEST_F(Limits, GzipAndZstdBombs) {
  for (const Packer pack : {gzipped, zstd_packed}) {
    expect_refusal(bomb_of(pack), kBomb);
    expect_refusal(bomb_of(pack, "broken\n"), kBomb, "--skip-bad-rows");
    expect_refusal(pack(bomb_of(pack)), "zero byte");
  }
}

// A stream cannot be tried beforehand, so its events are held until the limit.
TEST_F(Limits, BombOnStandardInput) {
  write(bomb_of(zstd_packed));
  EXPECT_EQ(run("stats - <log", 512, 10), 1);
  EXPECT_THAT(err, HasSubstr(kBomb));
}

TEST_F(Limits, ZipBombs) {
  expect_refusal(zipped("user,item\n" + repeated("a,b\n", kFreeExpansionBytes)), kBomb);
  expect_refusal(contents(HYPERCLR_FIXTURES "/bzip2_bomb.zip"), kBomb, "--format pairs");
  expect_refusal(contents(HYPERCLR_FIXTURES "/lzma_bomb.zip"), kBomb, "--format pairs");
}

TEST_F(Limits, ParquetBombs) {
  if (!HYPERCLR_HAS_PARQUET) GTEST_SKIP() << "built without Arrow";
  for (const std::string name : {"bomb", "dictionary_bomb", "page_bomb"}) {
    expect_refusal(contents(HYPERCLR_FIXTURES "/" + name + ".parquet"), kBomb);
  }
}

TEST_F(Limits, ZstdWindow) {
  // The magic, and the header of a frame with a window of 2 GiB.
  expect_refusal({"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00", 9}, "limit of 128 MiB");
}

TEST_F(Limits, SyntheticEvents) {
  EXPECT_EQ(run(fmt::format("synth --users 9 --items 9 --events {} --out log", kMaxEventsOfId + 1)),
            2);
  EXPECT_THAT(err, HasSubstr(std::to_string(kMaxEventsOfId)));
}

// Each of these once took n² steps.
TEST_F(Limits, AwkwardLogsBelowThemStayQuick) {
  expect_refusal(repeated("a\",\"b\n", kOpeningLines - 1) + std::string(kMaxLineBytes / 2, 'x'),
                 "no header");

  constexpr int kRows = 600'000;
  std::string newest_first = "user_id,item_id_list,item_id\n";
  for (int row = kRows; row > 0; --row) {
    newest_first += fmt::format("u,{} {} {} {},{}\n", row, row + 1, row + 2, row + 3, row + 4);
  }
  write(newest_first);
  ASSERT_EQ(run("sequences log"), 0) << err;
  EXPECT_TRUE(out.starts_with("u\t1\t2\t3\t4\t5\t6\t"));
  EXPECT_EQ(std::ranges::count(out, '\t'), kRows + 4);
}

}  // namespace
}  // namespace hyperclr
