// The threads that share out a CPU device's ops.
#pragma once

#include <memory>

namespace hyperclr::cpu {

// Of the calling thread's affinity mask.
int cores_in_mask();
// Makes permitted_cores() this many from now on, for processes that share a machine.
void limit_cores(int cores);

// A job has one share for each thread, and the caller's is share 0. A helper always takes the same
// share, whose rows stay in its cache from op to op. The caller also takes any share that has not
// been begun, so it never waits for a helper that has no core.
//
// Helpers start with the first job, and anew in the child of a fork(). One thread at a time may run
// jobs.
class ThreadPool {
 public:
  // `call` may not throw.
  struct Job {
    void (*call)(const void* context, int share);
    const void* context;
  };

  explicit ThreadPool(int threads);
  ~ThreadPool();

  // Returns when every share is done.
  void run(Job job);

 private:
  class Helpers;

  void abandon_inherited_helpers();

  int threads_;
  std::unique_ptr<Helpers> helpers_;
};

// While this stands, its thread runs all the shares of its jobs: for work too small to share out.
class OneThread {
 public:
  OneThread();
  ~OneThread();
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;

 private:
  bool was_alone_;
};

}  // namespace hyperclr::cpu
