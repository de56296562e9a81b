// Host work that is spread over threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "model/base/stop.h"

namespace hyperclr {

// Calls work(thread, task) for each task from 0. A thread takes the next task when it is free, so
// a long one holds up no other. The caller is thread 0.
template <class Work>
void share_out(int64_t tasks, int threads, Work work) {
  std::atomic<int64_t> next = 0;
  const auto serve = [&, scope = StopScope::current()](int thread) {
    for (int64_t task = next++; task < tasks; task = next++) {
      stop_if_asked(scope);
      work(thread, task);
    }
  };
  std::vector<std::future<void>> helpers;
  for (int thread = 1; thread < std::min<int64_t>(threads, tasks); ++thread) {
    helpers.push_back(std::async(std::launch::async, serve, thread));
  }
  serve(0);
  for (auto& helper : helpers) helper.get();
}

// Calls work(thread, row) for each row, with a few dozen rows to a task.
template <class Work>
void share_out_rows(int32_t rows, int threads, Work work) {
  constexpr int64_t kRowsATask = 64;
  share_out((rows + kRowsATask - 1) / kRowsATask, threads, [&](int thread, int64_t task) {
    const int64_t end = std::min<int64_t>((task + 1) * kRowsATask, rows);
    for (int64_t row = task * kRowsATask; row < end; ++row) work(thread, static_cast<int32_t>(row));
  });
}

}  // namespace hyperclr
