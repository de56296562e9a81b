#include "api/threads.h"

#include <omp.h>

#include <cstdlib>

namespace hyperclr {
namespace {

bool spin_is_chosen() {
  return std::getenv("OMP_WAIT_POLICY") != nullptr || std::getenv("GOMP_SPINCOUNT") != nullptr;
}

}  // namespace

// By default a waiting thread spins for milliseconds, which on a busy machine starves the thread
// that it waits for. No call changes that, but GCC's OpenMP spins only briefly while it has more
// threads than there are cores (see GOMP_SPINCOUNT in its manual). So it gets a team that sleeps.
ManyThreads::ManyThreads(int threads) {
  if (threads == 1 || spin_is_chosen()) return;
  sleepers_ = std::thread([ended = ended_.get_future().share()] {
#pragma omp parallel num_threads(omp_get_num_procs() + 1)
    ended.wait();
  });
}

ManyThreads::~ManyThreads() {
  // Ends this thread's idle helpers. The child of a later fork() would wait for them forever.
  omp_pause_resource_all(omp_pause_soft);
  ended_.set_value();
  if (sleepers_.joinable()) sleepers_.join();
}

OneThread::OneThread() : levels_(omp_get_max_active_levels()) { omp_set_max_active_levels(0); }

OneThread::~OneThread() { omp_set_max_active_levels(levels_); }

}  // namespace hyperclr
