// The processes that train one model together, and how they agree. See docs/ranks.md.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/ranks/transport.h"

namespace hyperclr {

// Another rank has failed. The message is its own, after its number.
struct RankFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// This rank has failed, and could not tell the others. It must report the failure and exit.
struct Stranded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every rank calls the same methods in the same order. Each call starts with a meeting, which a
// rank that has failed attends too, so that nobody waits for it: the call then throws RankFailed.
class Ranks {
 public:
  using Work = std::function<void()>;

  Ranks() = default;
  explicit Ranks(std::unique_ptr<Transport> transport)
      : transport_(std::move(transport)), place_(transport_->place()) {}

  const Place& place() const { return place_; }
  int rank() const { return place_.rank; }
  int size() const { return place_.size; }
  // The first rank alone reads, writes and reports.
  bool leads() const { return rank() == 0; }

  // This rank's run of the tasks, which gather() puts back in order.
  template <class T>
  std::span<T> share_of(std::span<T> tasks) const {
    const size_t begin = tasks.size() * rank() / size();
    return tasks.subspan(begin, tasks.size() * (rank() + 1) / size() - begin);
  }

  // Encloses all work among ranks, and does not nest. If it throws on one rank, it throws on all.
  void together(const Work& work);
  // A step that the ranks may go on without. If it throws a runtime_error on any of them, they all
  // throw the first such message.
  void all_or_none(const Work& step);
  // `poll` needs all ranks, but their `work` may poll any number of times, through its argument.
  void apart(const Work& poll, const std::function<void(const Work& poll)>& work);
  // As apart(), for work that the first rank does, and whose result all get.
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

  // Leaves the same bits on every rank.
  void sum(std::span<float> values);
  // Rank r has written the first `count` of the `capacity` rows from row r × capacity on.
  void gather_rows(void* all, size_t row_bytes, int count, int capacity);

  // The values of all ranks, in their order.
  template <class T>
  std::vector<T> gather(const std::vector<T>& mine) {
    const auto [counts, starts] = runs_of(static_cast<int>(mine.size()));
    std::vector<T> all(starts.back() + counts.back());
    std::ranges::copy(mine, all.begin() + starts[rank()]);
    if (size() > 1) transport_->gather(all.data(), sizeof(T), counts, starts);
    return all;
  }
  std::vector<std::string> gather_texts(const std::string& mine);

  // A vector or a string becomes that of the rank `from`.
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
  bool failure_is_known_ = false;  // to all ranks
};

// One rank, which agrees with itself. Any thread may use it.
Ranks& alone();

}  // namespace hyperclr
