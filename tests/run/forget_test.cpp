// hyperclr_data forget and --drop-user: the user leaves every file, and stays out.
#include <fmt/format.h>

#include "engine/safetensors.h"
#include "model/settings/presets.h"
#include "tests/run/run_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::Contains;
using testing::Not;

class Forget : public RunFixture {
 protected:
  // Everyone's events up to a day. Ann is first, and alone in having the items rare0 to rare2.
  void write_log(int days, const std::string& name) const {
    std::string text = "user_id,item_id,timestamp,shop\n";
    for (int user = 0; user < 12; ++user) {
      const std::string id = user == 0 ? kAnn : user == 1 ? kBob : std::to_string(user);
      for (int day = 0; day < days; ++day) {
        const std::string item =
            user == 0 && day < 3 ? fmt::format("rare{}", day)
                                 : fmt::format("i{}", (user * user + day * (user % 5 + 1)) % 23);
        text += fmt::format("{},{},{},7\n", id, item, 1'700'000'000 + 86'400 * day + user);
      }
    }
    write(text, name);
  }

  void SetUp() override {
    RunFixture::SetUp();
    write_log(6, "mon.csv");
    write_log(9, "tue.csv");
    write_log(12, "wed.csv");
  }

  int forget(const std::string& arguments) {
    return run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_data", "forget " + arguments);
  }

  void expect_no_trace(const std::string& run, const std::string& user) const {
    for (const auto& [name, bytes] : files(run)) {
      EXPECT_EQ(bytes.find(user), std::string::npos) << run << '/' << name;
    }
    EXPECT_THAT(load_run(folder / run).split.absent_events, testing::IsEmpty());
  }

  static constexpr const char* kAnn = "ann@example.com";
  static constexpr const char* kBob = "bob@example.com";
  const std::string brief = " --epochs 1 --set dim=16 --threads 1";
};

TEST_F(Forget, ErasesAUserFromEveryModelAndLeavesTheOthersLists) {
  for (const ModelKind& model : models()) {
    SCOPED_TRACE(model.name);
    ASSERT_EQ(train(fmt::format("mon.csv --out run --overwrite --model {}{}", model.name, brief)),
              0)
        << err;
    ASSERT_THAT(files()["report.html"], HasSubstr(kBob));
    ASSERT_EQ(recommend("run --user 9 -k 9"), 0) << err;
    const std::string lists = out;

    ASSERT_EQ(forget(fmt::format("run {} {}", kAnn, kBob)), 0) << err;
    expect_no_trace("run", kAnn);
    expect_no_trace("run", kBob);
    const auto after = load_run(folder / "run");
    EXPECT_EQ(after.log.histories.size(), 10 * 6);
    if (model.needs.user_embeddings) {
      const std::string bytes = files()["model.safetensors"];
      EXPECT_EQ(Safetensors(bytes).arrays().at("weights.users").shape.front(), 10);
      EXPECT_EQ(after.model.tables.at("users").rows(), 10 + 1);
    }
    EXPECT_EQ(recommend(fmt::format("run --user {}", kAnn)), 1);
    ASSERT_EQ(recommend("run --user 9 -k 9"), 0) << err;
    if (!after.model.counts && !model.needs.transitions) {
      EXPECT_EQ(out, lists);
    }
  }
}

TEST_F(Forget, CutsTheLinksThatNobodyElseMade) {
  ASSERT_EQ(train("mon.csv --out run" + brief), 0) << err;
  const auto links_of = [&](const std::string& item) {
    const auto run = load_run(folder / "run");
    const auto& ids = run.catalog.ids;
    const auto number = static_cast<int32_t>(std::ranges::find(ids, item) - ids.begin());
    const std::vector<int64_t>& offsets = run.model.counts->links.offsets;
    return static_cast<size_t>(offsets[number + 1] - offsets[number]);
  };
  ASSERT_GT(links_of("rare1"), 0);
  const size_t others = links_of("i7");
  ASSERT_EQ(forget(fmt::format("run {}", kAnn)), 0) << err;
  EXPECT_EQ(links_of("rare1"), 0);
  EXPECT_EQ(links_of("i7"), others);
}

TEST_F(Forget, HoldsThroughLaterNightsButNotForAFreshRun) {
  ASSERT_EQ(train("mon.csv --out mon" + brief), 0) << err;
  ASSERT_EQ(forget(fmt::format("mon {}", kAnn)), 0) << err;
  ASSERT_EQ(train("mon.csv --out mon --overwrite --resume" + brief), 0) << err;
  EXPECT_THAT(err, HasSubstr("already finished"));
  ASSERT_EQ(run_in_folder(HYPERCLR_PROGRAMS "/hyperclr_eval",
                          "mon tue.csv --device cpu --no-filters --ranks ranks.csv"),
            0)
      << err;
  EXPECT_THAT(contents(folder / "ranks.csv"), AllOf(HasSubstr(kBob), Not(HasSubstr(kAnn))));

  train_until_killed(fmt::format("tue.csv --init-from mon --out tue --drop-user {}", kBob));
  EXPECT_THAT(files("tue")["checkpoint.safetensors"], Not(HasSubstr("example.com")));
  ASSERT_EQ(train("tue.csv --out tue --resume"), 0) << err;
  ASSERT_EQ(train("wed.csv --init-from tue --out wed --no-filters --drop-user 5"), 0) << err;
  for (const char* run : {"mon", "tue", "wed"}) expect_no_trace(run, kAnn);
  for (const char* run : {"tue", "wed"}) expect_no_trace(run, kBob);
  EXPECT_EQ(load_run(folder / "wed").log.user_ids.size(), 9);

  ASSERT_EQ(train("wed.csv --config wed/config.json --out fresh"), 0) << err;
  EXPECT_THAT(load_run(folder / "fresh").log.user_ids, Contains(kAnn));
}

TEST_F(Forget, ErasesTheIdFromOptionsAndTheKeysOfDroppedEvents) {
  const std::string where =
      fmt::format(" --where user_id={},{},2,3,4,7 --where shop=7", kAnn, kBob);
  ASSERT_EQ(train("mon.csv --out mon" + where + brief), 0) << err;
  ASSERT_EQ(train("tue.csv --init-from mon --out run --since 1700100000"), 0) << err;
  ASSERT_EQ(load_run(folder / "run").split.absent_events.size(), 6 * 2);
  ASSERT_EQ(forget(fmt::format("run {} 7", kAnn)), 0) << err;
  EXPECT_THAT(files()["config.json"], Not(HasSubstr(kAnn)));
  const auto run = load_run(folder / "run");
  EXPECT_EQ(run.split.absent_events.size(), 4 * 2);
  EXPECT_THAT(run.log.reading.filters.where.at(0).values,
              testing::ElementsAre(kBob, "2", "3", "4"));
  EXPECT_THAT(run.log.reading.filters.where.at(1).values, testing::ElementsAre("7"));
}

TEST_F(Forget, DeletesACheckpointAndStagedFiles) {
  ASSERT_EQ(train("mon.csv --out run" + brief), 0) << err;
  train_until_killed("tue.csv --init-from run --out run --overwrite");
  write(kAnn, "run/ids.json.partial");
  ASSERT_EQ(forget(fmt::format("run {}", kAnn)), 0) << err;
  EXPECT_EQ(files().size(), 8);
  ASSERT_EQ(train("tue.csv --init-from run --out run --overwrite --resume"), 0) << err;
  expect_no_trace("run", kAnn);
}

TEST_F(Forget, LeavesAWholeRunWheneverItIsKilled) {
  ASSERT_EQ(train("mon.csv --out whole" + brief), 0) << err;
  for (int call = 1;; ++call) {
    copy_run("whole", "run");
    const int status =
        run_in_folder("env", fmt::format("KILL_AT={} LD_PRELOAD='" HYPERCLR_FAULTY_DISK
                                         "' '" HYPERCLR_PROGRAMS "/hyperclr_data' forget run {}",
                                         call, kAnn));
    EXPECT_THAT(load_run(folder / "run").log.user_ids.size(), testing::AnyOf(11, 12));
    ASSERT_EQ(forget(fmt::format("run {}", kAnn)), 0) << err;
    expect_no_trace("run", kAnn);
    if (status != 0) continue;
    EXPECT_GT(call, 10);
    break;
  }
}

TEST_F(Forget, ServesTheRunsOfEarlierReleases) {
  for (const char* format : {"1", "2", "3"}) {
    copy_run(std::string(HYPERCLR_RELEASED "/format") + format + "/run", "run");
    const size_t users = load_run(folder / "run").log.user_ids.size();
    ASSERT_EQ(forget("run 3"), 0) << err;
    EXPECT_EQ(load_run(folder / "run").log.user_ids.size(), users - 1);
    EXPECT_EQ(recommend("run --all"), 0) << err;
  }
  // That run was trained with --drop-user 7.
  const Filters filters = load_run(folder / "run").log.reading.filters;
  EXPECT_THAT(filters.drop_users, testing::IsEmpty());
  EXPECT_TRUE(filters.forgotten.contains("7") && filters.forgotten.contains("3"));
}

TEST_F(Forget, NamesWhatItCannotDo) {
  ASSERT_EQ(train_briefly(), 0) << err;
  const RunFiles before = files();
  expect_failure(forget("run ann bob cat"), 1, "no other user");
  expect_failure(forget("run ''"), 2, "no user's id");
  expect_failure(forget("run"), 2, "no user was given");
  expect_failure(forget("run ann --dry-run"), 2, "no option");
  expect_failure(forget("absent ann"), 1, "absent/config.json");
  EXPECT_TRUE(files() == before);
  EXPECT_FALSE(exists(folder / "absent"));
  ASSERT_EQ(forget("run [ann,bob] -1 stats -- --x"), 0) << err;
  EXPECT_THAT(err, AllOf(HasSubstr("no user '[ann,bob]'"), HasSubstr("no user '-1'"),
                         HasSubstr("no user 'stats'"), HasSubstr("no user '--x'")));
}

}  // namespace
}  // namespace hyperclr::model_tests
