// Trained events never pass for new under other ids or times, and new ones are never refused.
#include <random>

#include "tests/protocol/dataset_fixture.h"

namespace hyperclr::model_tests {
namespace {

constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;
constexpr int64_t kStart = 1'700'006'400;  // a midnight
constexpr int64_t kEnd = kStart + 100 * kDay;

struct Row {
  std::string user;
  std::string item;
  int64_t time;
};
using Rows = std::vector<Row>;

// 120 days of visits by 150 users. `favourites` is the share of events that are of a user's own
// five items. A basket's events share their time.
Rows shop(double favourites, int basket) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  Rows rows;
  for (int user = 1; user <= 150; ++user) {
    for (int visit = 0; visit < 8; ++visit) {
      const auto time = kStart + static_cast<int64_t>(random() % (120 * kDay));
      for (int e = 0; e < basket; ++e) {
        const bool usual = std::bernoulli_distribution(favourites)(random);
        const auto item = (usual ? size_t{7} * user + random() % 5 : random()) % 300 + 1;
        rows.push_back({fmt::format("{:05}", user), fmt::format("{}", item), time});
      }
    }
  }
  return rows;
}

Rows between(Rows rows, int64_t first, int64_t end) {
  std::erase_if(rows, [&](const Row& row) { return row.time < first || row.time >= end; });
  return rows;
}

std::string hashed(const std::string& id) {
  return fmt::format("h{:x}", std::hash<std::string>()(id));
}
void renumber(std::string& id) { id = std::to_string(std::stoi(id) * 7 % 307); }

struct Disguise {
  const char* name;
  const char* message;
  void (*apply)(Row&);
};

constexpr Disguise kDisguises[] = {
    {"zeros lost", "respells user ids", [](Row& r) { r.user = std::to_string(std::stoi(r.user)); }},
    {"floats", "respells item ids", [](Row& r) { r.item += ".0"; }},
    {"users hashed", "other user ids", [](Row& r) { r.user = hashed(r.user); }},
    {"some users prefixed", "other user ids",
     [](Row& r) { r.user.insert(0, r.user.back() < '3' ? "u" : ""); }},
    {"items prefixed", "other item ids", [](Row& r) { r.item.insert(0, "sku"); }},
    {"items renumbered", "other item ids", [](Row& r) { renumber(r.item); }},
    {"both", "other user ids and other item ids",
     [](Row& r) { r = {hashed(r.user), hashed(r.item), r.time}; }},
    {"a time zone", "other times", [](Row& r) { r.time -= 5 * kHour; }},
    {"summer time", "other times", [](Row& r) { r.time += r.time > kEnd - 5 * kDay ? kHour : 0; }},
    {"minutes", "other times", [](Row& r) { r.time -= r.time % 60; }},
    {"days", "other times", [](Row& r) { r.time -= r.time % kDay; }},
    {"a year on", "other times", [](Row& r) { r.time += 365 * kDay; }},
    {"hours as the unit", "other times", [](Row& r) { r.time /= kHour; }},
    {"users and times", "other user ids and other times",
     [](Row& r) { r = {hashed(r.user), r.item, r.time + kHour}; }}};

class Copies : public DatasetFixture, public testing::WithParamInterface<std::pair<double, int>> {
 protected:
  std::filesystem::path file(const Rows& rows, const char* name, bool timed = true) const {
    std::string text = timed ? "user_id,item_id,timestamp\n" : "user_id,item_id\n";
    for (const auto& [user, item, time] : rows) {
      text +=
          timed ? fmt::format("{},{},{}\n", user, item, time) : fmt::format("{},{}\n", user, item);
    }
    return write(text, name);
  }

  std::string after(const Dataset& run, const std::filesystem::path& newer) {
    const EarlierRun earlier{run.log, run.split.record, /*refitted=*/true};
    return outcome(newer, {}, &earlier).substr(0, 400);
  }

  const Rows all = shop(GetParam().first, GetParam().second);
  const Rows past = between(all, 0, kEnd);
};

TEST_P(Copies, AreRefusedInEveryDisguise) {
  const Dataset run = read(file(past, "past.csv"));
  for (const auto& [name, message, apply] : kDisguises) {
    for (const int64_t first : {kStart, kEnd - 30 * kDay}) {  // cumulative, and a window
      Rows rows = between(all, first, INT64_MAX);
      std::ranges::for_each(rows, apply);
      EXPECT_THAT(after(run, file(rows, "newer.csv")), HasSubstr(message)) << name << ' ' << first;
    }
  }
}

TEST_P(Copies, AreRefusedInTheFilesOfASplit) {
  const auto train = file(between(all, 0, kEnd - 10 * kDay), "train.csv");
  const SplitOptions given{.kind = SplitKind::given,
                           .valid = {file(between(all, kEnd - 10 * kDay, kEnd), "valid.csv")},
                           .test = {file(between(all, kEnd, INT64_MAX), "test.csv")}};
  EXPECT_THAT(outcome(train, given), HasSubstr("!"));
  for (const auto& [name, message, apply] : kDisguises) {
    Rows rows = all;
    std::ranges::for_each(rows, apply);
    file(rows, "test.csv");
    EXPECT_THAT(outcome(train, given).substr(0, 400),
                AllOf(HasSubstr("--test"), HasSubstr(message)))
        << name;
  }
}

TEST_P(Copies, AreRefusedWithoutTimes) {
  const Dataset run = read(file(all, "past.csv", false));
  Rows rows = all;
  for (Row& row : rows) row.user = hashed(row.user);
  EXPECT_THAT(after(run, file(rows, "newer.csv", false)), HasSubstr("other user ids"));
}

TEST_P(Copies, ANightOfRespelledItemsIsRefusedThoughItRepeatsNoEvent) {
  const Dataset run = read(file(past, "past.csv"));
  Rows floats = between(all, kEnd, INT64_MAX);
  Rows hashes = floats;
  for (Row& row : floats) row.item += ".0";
  for (Row& row : hashes) row.item = hashed(row.item);
  EXPECT_THAT(after(run, file(floats, "newer.csv")),
              testing::ContainsRegex("respells item.*[0-9]\\.0'"));
  EXPECT_THAT(after(run, file(hashes, "newer.csv")), HasSubstr("ids seem respelled"));
}

TEST_P(Copies, NewEventsAreTakenWhereverTheLogIsCut) {
  for (const int64_t unit : {int64_t{1}, kDay}) {
    Rows rows = all;
    for (Row& row : rows) row.time -= row.time % unit;
    for (const int64_t cut : {kStart + 30 * kDay, kEnd}) {
      const Dataset run = read(file(between(rows, 0, cut), "past.csv"));
      for (const int64_t first : {kStart, cut - kDay, cut}) {
        EXPECT_THAT(after(run, file(between(rows, first, cut + 9 * kDay), "newer.csv")),
                    HasSubstr("0000"));
        EXPECT_THAT(notes, HasSubstr("Split:")) << unit << ' ' << cut << ' ' << first;
      }
    }
    // Other users of the same months.
    const auto half = rows.begin() + std::ssize(rows) / 2;
    after(read(file({rows.begin(), half}, "past.csv")), file({half, rows.end()}, "newer.csv"));
    EXPECT_THAT(notes, HasSubstr("Split:"));
  }
}

INSTANTIATE_TEST_SUITE_P(Shops, Copies,
                         testing::Values(std::pair(0., 1), std::pair(0.5, 1), std::pair(0.5, 4)));

using Browsing = DatasetFixture;

TEST_F(Browsing, WithMovedTimesIsRefusedThoughItsItemsRecur) {
  const auto visits = [&](int64_t shift, const char* name) {
    std::string text = "user_id,item_id,timestamp\n";
    for (int user = 0; user < 40; ++user) {
      for (int click = 0; click < 30; ++click) {
        text += fmt::format("u{},hotel{},{}\n", user, (user * user + click / 10 * user) % 97,
                            kStart + 100 * user + click + shift);
      }
    }
    return write(text, name);
  };
  const Dataset run = read(visits(0, "past.csv"));
  const EarlierRun earlier{run.log, run.split.record, /*refitted=*/true};
  for (const int64_t shift : {kHour, -kHour}) {
    EXPECT_THAT(outcome(visits(shift, "newer.csv"), {}, &earlier), HasSubstr("other times"));
  }
}

using Subscribers = DatasetFixture;

TEST_F(Subscribers, WhoBuyTheSameAtTheSameHourAreNoCopies) {
  const auto days = [&](int first, int end, const char* name) {
    std::string text = "user_id,item_id,timestamp\n";
    for (int user = 0; user < 40; ++user) {
      for (int day = first; day < end; ++day) {
        text += fmt::format("u{},tea{},{}\n", user, user % 9, kStart + day * kDay + user);
      }
    }
    return write(text, name);
  };
  const Dataset run = read(days(0, 4, "past.csv"));
  const EarlierRun earlier{run.log, run.split.record, /*refitted=*/true};
  const Dataset night = read(days(4, 8, "newer.csv"), {}, &earlier);
  EXPECT_EQ(night.log.histories.size(), 320);
  EXPECT_EQ(night.split.test.size(), 32);
}

}  // namespace
}  // namespace hyperclr::model_tests
