// gzip, zstd and zip: whole ones read like plain text, and no other is ever taken for whole.
#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>
#include <zstd.h>

#include <array>

#include "model/data/log/limits.h"
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

using Packer = std::string (*)(std::string);
using Members = std::vector<std::pair<std::string, std::string>>;

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED + 3, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

// With a checksum, as the zstd program writes it.
std::string zstd_packed(std::string text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  packed.resize(ZSTD_compress2(context, packed.data(), packed.size(), text.data(), text.size()));
  ZSTD_freeCCtx(context);
  return packed;
}

std::string zip_of(const Members& members, const char* options = "compression=deflate") {
  std::string packed(size_t{1} << 20, '\0');
  size_t size = 0;
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_options(zip, options);
  archive_write_open_memory(zip, packed.data(), packed.size(), &size);
  for (const auto& [name, text] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(text));
    archive_write_header(zip, entry);
    archive_write_data(zip, text.data(), text.size());
    archive_entry_free(entry);
  }
  archive_write_free(zip);
  packed.resize(size);
  return packed;
}

std::string zipped(std::string text) { return zip_of({{"log.txt", std::move(text)}}); }

std::string zip_stored(std::string text) {
  return zip_of({{"log.txt", std::move(text)}}, "compression=store");
}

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

TEST_F(Archive, BombIsRefused) {
  std::string text;
  const std::string comment = "# " + std::string(1'000'000, 'x') + "\n";
  while (text.size() < 3 * kFreeExpansionBytes) text += comment;
  for (const Packer pack : {zstd_packed, zipped}) {
    EXPECT_THAT(failure(pack(text), lenient()), HasSubstr("500 times its size"));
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
