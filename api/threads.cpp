#include "api/threads.h"

#include <omp.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

namespace hyperclr {
namespace {

bool spin_is_chosen() {
  return std::getenv("OMP_WAIT_POLICY") != nullptr || std::getenv("GOMP_SPINCOUNT") != nullptr;
}

using std::chrono::milliseconds;

// How long this process's threads have been ready to run, without a core. Linux counts it.
std::chrono::nanoseconds time_in_queue() {
  int64_t total = 0;
  std::error_code error;
  const std::filesystem::directory_iterator end;
  for (std::filesystem::directory_iterator task("/proc/self/task", error); task != end;
       task.increment(error)) {
    int64_t running = 0;
    int64_t queued = 0;
    if (std::ifstream(task->path() / "schedstat") >> running >> queued) total += queued;
  }
  return std::chrono::nanoseconds(total);
}

// By default a waiting thread spins for milliseconds, which on a busy machine starves the thread
// that it waits for. No call changes that, but GCC's OpenMP spins only briefly while it has more
// threads than there are cores (see GOMP_SPINCOUNT in its manual). So while cores are short, or
// the system does not say, it gets a team that only sleeps.
void curb_spinning(const std::shared_future<void>& ended) {
  const int cores = omp_get_num_procs();
  const milliseconds look(20 + 2 * cores);
  constexpr milliseconds kSleep(3000);
  for (auto before = time_in_queue(); ended.wait_for(look) == std::future_status::timeout;) {
    const auto now = time_in_queue();
    if (now - std::exchange(before, now) < look / 4 && now.count() > 0) continue;
#pragma omp parallel num_threads(cores + 1)
    ended.wait_for(kSleep);
    omp_pause_resource_all(omp_pause_soft);
    before = time_in_queue();
  }
}

}  // namespace

ManyThreads::ManyThreads(int threads) {
  if (threads == 1 || spin_is_chosen()) return;
  watcher_ = std::thread(curb_spinning, ended_.get_future().share());
}

ManyThreads::~ManyThreads() {
  // Ends this thread's idle helpers. The child of a later fork() would wait for them forever.
  omp_pause_resource_all(omp_pause_soft);
  ended_.set_value();
  if (watcher_.joinable()) watcher_.join();
}

OneThread::OneThread() : levels_(omp_get_max_active_levels()) { omp_set_max_active_levels(0); }

OneThread::~OneThread() { omp_set_max_active_levels(levels_); }

}  // namespace hyperclr
