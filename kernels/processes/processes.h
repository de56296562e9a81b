// The processes that train one model together, and how they agree. See docs/ranks.md.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/processes/transport.h"

namespace hyperclr {

// Another process has failed. The message is its own, after its number.
struct ProcessFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This process has failed, and could not tell the others. It must report the failure and exit.
struct Stranded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every process calls the same methods in the same order. Each call starts with a meeting, which a
// process that has failed attends too, so that nobody waits for it: the call then throws
// ProcessFailed.
class Processes {
 public:
  using Work = std::function<void()>;

  Processes() = default;
  explicit Processes(std::unique_ptr<Transport> transport)
      : transport_(std::move(transport)), place_(transport_->place()) {}

  const Place& place() const { return place_; }
  int own_number() const { return place_.process; }
  int size() const { return place_.size; }
  // The first process alone reads, writes and reports.
  bool leads() const { return own_number() == 0; }

  // This process's run of the tasks, which gather() puts back in order.
  template <class T>
  std::span<T> share_of(std::span<T> tasks) const {
    const size_t begin = tasks.size() * own_number() / size();
    return tasks.subspan(begin, tasks.size() * (own_number() + 1) / size() - begin);
  }

  // Encloses all work among processes, and does not nest. If it throws on one process, it throws on
  // all.
  void together(const Work& work);
  // A step that the processes may go on without. If it throws a runtime_error on any of them, they
  // all throw the first such message.
  void all_or_none(const Work& step);
  // `poll` needs all processes, but their `work` may poll any number of times, through its
  // argument.
  void apart(const Work& poll, const std::function<void(const Work& poll)>& work);
  // As apart(), for work that the first process does, and whose result all get.
  template <class Task>
  auto from_first(const Work& poll, Task task) {
    std::vector<std::invoke_result_t<Task, Work>> result(1);
    apart(poll, [&](const Work& own_poll) {
      if (leads()) result[0] = task(own_poll);
    });
    broadcast(result);
    return result[0];
  }

  bool any(bool mine);
  void meet() { any(false); }

  // Leaves the same bits on every process.
  void sum(std::span<float> values);
  // Process r has written the first `count` of the `capacity` rows from row r × capacity on.
  void gather_rows(void* all, size_t row_bytes, int count, int capacity);

  // The values of all processes, in their order.
  template <class T>
  std::vector<T> gather(const std::vector<T>& mine) {
    const auto [counts, starts] = runs_of(static_cast<int>(mine.size()));
    std::vector<T> all(starts.back() + counts.back());
    std::ranges::copy(mine, all.begin() + starts[own_number()]);
    if (size() > 1) transport_->gather(all.data(), sizeof(T), counts, starts);
    return all;
  }
  std::vector<std::string> gather_texts(const std::string& mine);

  // A vector or a string becomes that of the process `from`.
  template <class Values>
  void broadcast(Values& values, int from = 0) {
    if (size() == 1) return;
    meet();
    send(values, from);
  }

 private:
  struct Runs {
    std::vector<int> counts;
    std::vector<int> starts;
  };

  Runs runs_of(int count);
  void report(const std::string& failure);

  template <class Values>
  void send(Values& values, int from) {
    size_t count = values.size();
    transport_->broadcast(std::as_writable_bytes(std::span(&count, 1)), from);
    values.resize(count);
    transport_->broadcast(std::as_writable_bytes(std::span(values)), from);
  }

  std::unique_ptr<Transport> transport_;
  Place place_;
  bool failure_is_known_ = false;  // to all processes
};

// One process, which agrees with itself. Any thread may use it.
Processes& alone();

}  // namespace hyperclr
