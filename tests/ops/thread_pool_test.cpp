#include "kernels/cpu/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <latch>
#include <optional>
#include <thread>
#include <vector>

namespace hyperclr::cpu {
namespace {

template <class Body>
void run(ThreadPool& pool, const Body& body) {
  pool.run({[](const void* any, int share) { (*static_cast<const Body*>(any))(share); }, &body});
}

// Returns only if two threads are in the job at once.
void meet(ThreadPool& pool) {
  std::latch both(2);
  run(pool, [&](int) { both.arrive_and_wait(); });
}

TEST(thread_pool, every_share_of_every_job_is_done_once) {
  for (const int threads : {1, 2, 3, 64}) {
    ThreadPool pool(threads);
    std::vector<int> done(threads);
    for (int job = 1; job <= 2000; ++job) {
      if (job % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      run(pool, [&](int share) { ++done[share]; });
      ASSERT_EQ(done, std::vector(threads, job));
    }
  }
}

TEST(thread_pool, one_thread_keeps_the_shares_to_itself) {
  ThreadPool pool(4);
  std::vector<std::thread::id> takers(4);
  const OneThread alone;
  run(pool, [&](int share) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    takers[share] = std::this_thread::get_id();
  });
  EXPECT_EQ(takers, std::vector(4, std::this_thread::get_id()));
}

TEST(thread_pool, the_child_of_a_fork_gets_helpers_of_its_own) {
  std::optional<ThreadPool> used(2);
  std::optional<ThreadPool> unused(2);
  meet(*used);
  meet(*unused);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(*used);
    used.reset();
    unused.reset();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace hyperclr::cpu
