// Public benchmark logs, read from the folder that HYPERCLR_DATA names.
#include "tests/log/log_fixture.h"

namespace hyperclr {
namespace {

class RealLogs : public LogFixture {
 protected:
  void check(const char* name, Format format, size_t users, size_t items, size_t events,
             bool ties_shuffled = false) {
    const auto path = real_log(name);
    if (path.empty()) GTEST_SKIP() << "HYPERCLR_DATA names no folder with " << name;

    const Log log = read_files({path}, {.format = format});
    EXPECT_EQ(log.user_ids.size(), users);
    EXPECT_EQ(log.item_ids.size(), items);
    EXPECT_EQ(log.histories.items.size(), events);
    EXPECT_EQ(log.ties_shuffled, ties_shuffled);
  }
};

TEST_F(RealLogs, Games) { check("games.txt", Format::pairs, 31'013, 23'715, 287'107); }

TEST_F(RealLogs, Beauty) { check("beauty.txt", Format::lines, 22'363, 12'101, 198'502); }

TEST_F(RealLogs, BeautyWithTimesIsShuffledAlready) {
  check("beauty_timed.csv.gz", Format::automatic, 22'363, 12'101, 198'502);
}

TEST_F(RealLogs, BooksListsTiesByItem) {
  check("books.csv.gz", Format::automatic, 38'234, 38'519, 517'167, /*ties_shuffled=*/true);
}

TEST_F(RealLogs, Yoochoose) {
  check("yoochoose.csv.gz", Format::automatic, 17'744, 5'630, 145'716);
}

}  // namespace
}  // namespace hyperclr
