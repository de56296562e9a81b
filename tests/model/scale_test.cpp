// What a large log needs: a sample of its users, and an estimate of its memory.
#include <numeric>
#include <set>

#include "kernels/cpu/control_groups.h"
#include "model/data/graph_sizes.h"
#include "model/data/log_shape.h"
#include "model/data/read/synth.h"
#include "model/train/memory_estimate.h"
#include "model/train/trainer.h"
#include "tests/model/fixtures.h"
#include "tests/support/folder_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::HasSubstr;

// Each user has two targets.
struct Crowd {
  explicit Crowd(const Integers& ids) {
    for (int32_t user = 0; const int id : ids) {
      log.user_ids.push_back(std::to_string(id));
      targets.insert(targets.end(), {{user, 3 * user + 1}, {user, 3 * user + 2}});
      ++user;
    }
  }

  std::set<int> ids_in_subset(int32_t most) const {
    std::set<int> ids;
    for (const Query& target : subset_of_users(log, targets, most).targets) {
      ids.insert(std::stoi(log.user_ids[target.user]));
    }
    return ids;
  }

  Log log;
  std::vector<Query> targets;
};

Integers ids_below(int count) {
  Integers ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

TEST(UserSubset, KeepsAllTheTargetsOfItsUsersInOrder) {
  const Crowd crowd(ids_below(1000));
  const UserSubset subset = subset_of_users(crowd.log, crowd.targets, 100);
  EXPECT_EQ(describe(subset), "a seeded sample of 100 of the 1000 users");
  EXPECT_EQ(subset.targets.size(), 200);
  EXPECT_EQ(count_users(subset.targets), 100);
  EXPECT_TRUE(std::ranges::is_sorted(subset.targets, {}, &Query::end));
  EXPECT_TRUE(subset_of_users(crowd.log, crowd.targets, 1000).is_whole());
  EXPECT_EQ(subset_of_users(crowd.log, crowd.targets, Settings::kAll).targets.size(), 2000);
}

TEST(UserSubset, FollowsFromTheIdsAloneAndIsEvenlySpread) {
  Integers ids = ids_below(4000);
  const std::set<int> subset = Crowd(ids).ids_in_subset(1000);
  std::ranges::reverse(ids);
  EXPECT_EQ(Crowd(ids).ids_in_subset(1000), subset);
  EXPECT_TRUE(std::ranges::includes(subset, Crowd(ids).ids_in_subset(10)));
  constexpr int kFourDeviations = 55;
  EXPECT_NEAR(std::ranges::count_if(subset, [](int id) { return id < 2000; }), 500,
              kFourDeviations);
}

TEST(UserSubset, IsWholeForAnEpochUnlessTheLogIsLarge) {
  const auto users_an_epoch = [](int32_t users, int32_t items, const char* model) {
    Histories log;
    for (int32_t event = 0; event < 5 * users; ++event) {
      log.items.push_back((event / 5 * 3 + event % 5) % items);
      if (event % 5 == 4) log.offsets.push_back(event + 1);
    }
    return choose_settings(settings_with("", model), shape_of(log, split_last(log)))
        .score_epoch_users.value;
  };
  EXPECT_EQ(users_an_epoch(40'000, 40'000, "sasrec"), Settings::kAll);
  EXPECT_EQ(users_an_epoch(50'000, 125'000, "sasrec"), 20'000);
  EXPECT_EQ(users_an_epoch(9000, 9000, "hyperclr"), Settings::kAll);
  EXPECT_EQ(users_an_epoch(40'000, 40'000, "hyperclr"), 10'000);
}

TEST(UserSubset, GivesEachOfItsTargetsTheRankThatItHasAmongAll) {
  const Log log = synthesize({.users = 200, .items = 60, .events = 2000});
  const auto scores = [&](const std::string& users) {
    const Settings settings =
        small_settings("epochs=1 batch_tokens=200 score.epoch_users=50 " + users);
    return train(*open_cpu(1), log, settings, /*refit=*/false).scores.value_or(Outcome::Scores{});
  };
  const Outcome::Scores all = scores("score.users=all");
  const Outcome::Scores some = scores("score.users=30");
  ASSERT_EQ(all.test_ranks.size(), 200);
  ASSERT_EQ(some.test_ranks.size(), 30);
  EXPECT_EQ(some.valid.full.users(), 30);
  for (size_t t = 0; const Query& target : some.tested.targets) {
    EXPECT_EQ(some.test_ranks[t].full, all.test_ranks[target.user].full);
    EXPECT_EQ(some.test_ranks[t++].shortlist, all.test_ranks[target.user].shortlist);
  }
}

TEST(LargeGraphs, AreTheSameAtAnyThreadCountAndAsLargeAsForeseen) {
  constexpr int32_t kItems = 6000;  // several waves
  const Histories log = synthesize({.users = 3000, .items = kItems, .events = 40'000}).histories;
  const Settings settings = settings_with("graph.max_neighbours=32");
  const Graphs alone = build_graphs(log, kItems, settings, 1);
  const Graphs shared = build_graphs(log, kItems, settings, 3);
  ASSERT_EQ(alone.ifdg.rows(), kItems);
  EXPECT_TRUE(alone.ifdg.offsets == shared.ifdg.offsets);
  EXPECT_TRUE(alone.ifdg.columns == shared.ifdg.columns);
  EXPECT_TRUE(alone.ifdg.values == shared.ifdg.values);
  EXPECT_EQ(count_pairs(log, kItems), alone.items_of_user.offsets.back());
  const auto edges = static_cast<double>(alone.ifdg.offsets.back());
  EXPECT_NEAR(estimate_edges(log, kItems, settings.graph_window, 32), edges, 0.03 * edges);
}

class Limits : public FolderFixture {
 protected:
  void SetUp() override {
    FolderFixture::SetUp();
    put("proc/meminfo", "MemTotal:    8000 kB\nMemFree:  10 kB\nSwapTotal:   1000 kB\n");
  }

  void put(const std::string& name, const std::string& text) {
    std::filesystem::create_directories((folder / name).parent_path());
    write(text, name);
  }
};

TEST_F(Limits, OfAMachineCountItsSwap) {
  EXPECT_EQ(memory_limits(folder).machine, 9000 * 1024);
  EXPECT_EQ(memory_limits(folder).container, MemoryLimits::kNone);
}

TEST_F(Limits, OfAControlGroupAreTheLeastAboveIt) {
  put("proc/self/cgroup", "0::/job/step/task\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/step/memory.max", "7000\n");
  put("sys/fs/cgroup/job/step/task/memory.max", "max\n");
  EXPECT_EQ(memory_limits(folder).container, 5000 + 1000 * 1024);
  put("sys/fs/cgroup/job/step/memory.swap.max", "0\n");
  EXPECT_EQ(memory_limits(folder).container, 5000);
}

TEST_F(Limits, OfAnOlderContainerAreAtTheTop) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(memory_limits(folder).container, MemoryLimits::kNone);
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", "6000\n");
  EXPECT_EQ(memory_limits(folder).container, 6000);
}

TEST_F(Limits, OfCoresAreTheLeastQuotaAboveInEitherVersion) {
  EXPECT_EQ(cpu::quota_of_cores(folder), std::nullopt);
  put("proc/self/cgroup", "0::/job/task\n");
  put("sys/fs/cgroup/job/task/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu::quota_of_cores(folder), std::nullopt);
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu::quota_of_cores(folder), 3);

  put("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/docker/1\n");
  for (const std::string group : {"cpu,cpuacct", "cpu,cpuacct/docker"}) {
    put("sys/fs/cgroup/" + group + "/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/" + group + "/cpu.cfs_period_us", "50000\n");
  }
  EXPECT_EQ(cpu::quota_of_cores(folder), std::nullopt);
  put("sys/fs/cgroup/cpu,cpuacct/docker/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cpu::quota_of_cores(folder), 4);
}

TEST(MemoryCheck, NamesWhatIsFullAndTheLargestPartsFirst) {
  constexpr int64_t kGigabyte = 1'000'000'000;
  const MemoryEstimate need{
      {.log = kGigabyte / 10, .edges = 6 * kGigabyte, .tables = 3 * kGigabyte}};
  std::string noted;
  const auto failure = [&](MemoryLimits limits) {
    return failure_of([&] {
      check_memory(need, small_settings(), *open_cpu(1), [&](auto text) { noted = text; }, limits);
    });
  };
  EXPECT_EQ(failure({.container = 8 * kGigabyte}),
            "the run needs about 9.10 GB of memory, but its container allows 8.00 GB; lower "
            "graph.max_neighbours or graph.window (6.00 GB), or lower dim (3.00 GB)");
  EXPECT_THAT(failure({.machine = kGigabyte}), HasSubstr("this machine has 1.00 GB"));
  EXPECT_EQ(failure({.machine = 9 * kGigabyte}), "(no failure)") << "it may just fit";
  EXPECT_EQ(noted, "Memory: about 9.10 GB");
}

}  // namespace
}  // namespace hyperclr::model_tests
