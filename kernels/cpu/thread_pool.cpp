#include "kernels/cpu/thread_pool.h"

#include <hwy/cache_control.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

namespace hyperclr::cpu {
namespace {

// About what it costs to sleep and be woken. Longer spins starve other threads of a busy machine.
constexpr std::chrono::microseconds kSpin(50);

thread_local bool alone = false;

// How many fork() calls lie between the first caller's process and this one.
int fork_depth() {
  static int depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

// A number that threads can wait on. std::atomic::wait() yields before it sleeps, which on a busy
// machine gives a whole time slice away.
class alignas(128) Counter {
 public:
  uint32_t value() const { return value_; }

  bool advance_from(uint32_t expected) {
    return value_ == expected && value_.compare_exchange_strong(expected, expected + 1);
  }

  void set_and_wake(uint32_t value) {
    value_ = value;
    if (sleepers_ > 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  void wait_while(uint32_t old, bool may_spin) {
    if (value_ != old || (may_spin && spin_while(old))) return;
    ++sleepers_;
    while (value_ == old) syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, old, nullptr);
    --sleepers_;
  }

 private:
  bool spin_while(uint32_t old) const {
    using Clock = std::chrono::steady_clock;
    constexpr int kLooksPerReading = 64;
    Clock::time_point end;
    for (int looks = 1; value_ == old; ++looks) {
      hwy::Pause();
      if (looks == kLooksPerReading) end = Clock::now() + kSpin;
      if (looks % kLooksPerReading == 0 && Clock::now() > end) return false;
    }
    return true;
  }

  std::atomic<uint32_t> value_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
};

}  // namespace

int cores_in_mask() {
  cpu_set_t mask{};
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
  return static_cast<int>(std::thread::hardware_concurrency());  // more than a cpu_set_t holds
}

// Jobs are numbered 2, 4, 6... A share's counter is n - 2 until job n is begun, n - 1 while it is
// being done, and then n. A helper that comes late thus finds nothing to take.
class ThreadPool::Helpers {
 public:
  explicit Helpers(int threads) : may_spin_(threads <= cores_in_mask()), shares_(threads) {}

  ~Helpers() {
    ending_ = true;
    posted_.set_and_wake(posted_.value() + 2);
    for (std::thread& thread : threads_) thread.join();
  }

  bool are_in_this_process() const { return fork_depth_ == fork_depth(); }

  void run(Job job) {
    const int shares = static_cast<int>(shares_.size());
    for (int share = static_cast<int>(threads_.size()) + 1; share < shares; ++share) {
      threads_.emplace_back(&Helpers::serve, this, share, posted_.value());
    }
    job_ = job;
    const uint32_t number = posted_.value() + 2;
    posted_.set_and_wake(number);
    job.call(job.context, 0);
    for (int share = 1; share < shares; ++share) take(share, number);
    for (int share = 1; share < shares; ++share) shares_[share].wait_while(number - 1, may_spin_);
  }

 private:
  void take(int share, uint32_t number) {
    if (!shares_[share].advance_from(number - 2)) return;
    job_.call(job_.context, share);
    shares_[share].set_and_wake(number);
  }

  void serve(int share, uint32_t number) {
    while (true) {
      posted_.wait_while(number, may_spin_);
      number = posted_.value();
      if (ending_) return;
      take(share, number);
    }
  }

  Counter posted_;
  Job job_{};
  std::atomic<bool> ending_ = false;
  bool may_spin_;
  int fork_depth_ = fork_depth();
  std::vector<Counter> shares_;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {}

ThreadPool::~ThreadPool() { abandon_inherited_helpers(); }

// A fork() copies no thread but its caller, so the parent's helpers cannot be joined.
void ThreadPool::abandon_inherited_helpers() {
  if (helpers_ && !helpers_->are_in_this_process()) std::ignore = helpers_.release();
}

void ThreadPool::run(Job job) {
  if (threads_ == 1 || alone) {
    for (int share = 0; share < threads_; ++share) job.call(job.context, share);
    return;
  }
  abandon_inherited_helpers();
  if (!helpers_) helpers_ = std::make_unique<Helpers>(threads_);
  helpers_->run(job);
}

OneThread::OneThread() : was_alone_(std::exchange(alone, true)) {}

OneThread::~OneThread() { alone = was_alone_; }

}  // namespace hyperclr::cpu
