#include <numeric>

#include "include/hyperclr/errors.h"
#include "tests/ranks/rank_fixture.h"

namespace hyperclr::model_tests {
namespace {

using testing::Each;
using testing::HasSubstr;

int last_process() { return world().size() - 1; }
bool is_last() { return world().own_number() == last_process(); }

TEST(Agreement, SumsMoreThanOnePiece) {
  std::vector<float> values(300'001, static_cast<float>(world().own_number() + 1));
  world().sum(values);
  EXPECT_THAT(values, Each(world().size() * (world().size() + 1) / 2));
}

TEST(Agreement, GathersSharesInOrder) {
  for (const int count : {0, 1, 2, 7}) {
    std::vector<int> tasks(count);
    std::iota(tasks.begin(), tasks.end(), 5);
    const std::span<int> own = world().share_of(std::span(tasks));
    EXPECT_LE(std::ssize(own), ceil_div(count, world().size()));
    EXPECT_EQ(world().gather(std::vector(own.begin(), own.end())), tasks);
  }
}

TEST(Agreement, OneYesIsEnough) {
  EXPECT_TRUE(world().any(is_last()));
  EXPECT_FALSE(world().any(false));
}

TEST(Agreement, RanksPollInStepHoweverLongTheyWork) {
  int polls = 0;
  const auto poll = [&] { polls += world().any(true) ? 1 : 0; };
  world().apart(poll, [](const Processes::Work& own_poll) {
    for (int i = 0; i < 3 * world().own_number(); ++i) own_poll();
  });
  EXPECT_EQ(polls, 3 * last_process());
}

TEST(Agreement, OneRanksFailureReachesThoseThatWaitForIt) {
  std::vector<float> gradients(8);
  const auto fail_last = [&] {
    world().together([&] {
      if (is_last()) throw UsageError("no good");
      world().sum(gradients);
    });
  };
  if (is_last()) {
    EXPECT_EQ(failure_of<UsageError>(fail_last), "no good");
  } else {
    EXPECT_EQ(failure_of<ProcessFailed>(fail_last),
              "rank " + std::to_string(last_process()) + ": no good");
  }
  EXPECT_FALSE(world().any(false)) << "the ranks are in step again";
}

TEST(Agreement, AFailureAtTheVeryEndIsHeard) {
  const auto fail_first = [] {
    if (world().leads()) throw std::runtime_error("disk full");
  };
  EXPECT_THAT(failure_of([&] { world().together(fail_first); }), HasSubstr("disk full"));
}

TEST(Agreement, AStepFailsForAllOrNone) {
  const auto failure_if = [](bool fails) {
    return failure_of([&] {
      world().all_or_none([&] {
        if (fails) throw std::runtime_error("no driver");
      });
    });
  };
  EXPECT_EQ(failure_if(false), "(no failure)");
  EXPECT_EQ(failure_if(true), "no driver");
  EXPECT_EQ(failure_if(is_last()), "rank " + std::to_string(last_process()) + ": no driver");
}

TEST(Agreement, TooFewGpusLeaveTheCpu) {
  const char* gpus = std::getenv("HYPERCLR_EMULATOR_GPUS");
  if (gpus == nullptr || gpus != std::string("1")) GTEST_SKIP() << "it needs one emulated GPU";
  std::string said;
  const auto open = [&](DeviceKind kind) {
    return open_device(kind, 1, [&](std::string_view note) { said = note; }, world());
  };
  EXPECT_FALSE(open(DeviceKind::automatic)->is_gpu());
  EXPECT_EQ(said.find("because ranks 0 and 1 have one GPU") != said.npos, world().leads()) << said;
  EXPECT_THAT(failure_of([&] { open(DeviceKind::cuda); }), HasSubstr("each needs its own"));
}

}  // namespace
}  // namespace hyperclr::model_tests
