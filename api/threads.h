// OpenMP in another program's process, where it may serve PyTorch too and has read its settings.
#pragma once

#include <future>
#include <thread>

namespace hyperclr {

// Stands for the length of a call that shares its work out over threads.
class ManyThreads {
 public:
  // 0 is all permitted cores.
  explicit ManyThreads(int threads);
  ~ManyThreads();

 private:
  std::promise<void> ended_;
  std::thread watcher_;
};

// Keeps a call whose work is too little to share out on its own thread.
class OneThread {
 public:
  OneThread();
  ~OneThread();
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;

 private:
  int levels_;
};

}  // namespace hyperclr
