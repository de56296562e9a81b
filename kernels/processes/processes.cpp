#include "kernels/processes/processes.h"

#include <fmt/core.h>

#include <array>
#include <numeric>

namespace hyperclr {
namespace {

// The others may never come to a meeting: their GPUs may be waiting for this process's gradients.
constexpr std::chrono::seconds kPatience{10};

std::string of_process(int64_t process, std::string_view message) {
  return fmt::format("rank {}: {}", process, message);
}

}  // namespace

// A meeting finds the lowest process that has failed, and whether all say no.
bool Processes::any(bool mine) {
  if (size() == 1) return mine;
  std::array<int, 2> least{size(), mine ? 0 : 1};
  transport_->meet(least, Transport::Deadline::max());
  const auto [failed, all_say_no] = least;
  if (failed == size()) return all_say_no == 0;
  std::string failure;
  send(failure, failed);
  failure_is_known_ = true;
  throw ProcessFailed(failure);
}

void Processes::report(const std::string& failure) {
  if (failure_is_known_) return;
  std::string message = of_process(own_number(), failure);
  std::array<int, 2> least{own_number(), 1};
  if (!transport_->meet(least, std::chrono::steady_clock::now() + kPatience)) {
    throw Stranded(message);
  }
  send(message, least[0]);
}

void Processes::together(const Work& work) {
  if (size() == 1) return work();
  failure_is_known_ = false;
  try {
    work();
  } catch (const std::bad_alloc&) {
    report("out of memory; use a smaller log or model, or fewer ranks on each machine");
    throw;
  } catch (const std::exception& error) {
    report(error.what());
    throw;
  }
  meet();
}

void Processes::all_or_none(const Work& step) {
  std::string mine;
  try {
    step();
  } catch (const ProcessFailed&) {
    throw;
  } catch (const std::runtime_error& error) {
    mine = error.what();
  }
  const std::vector<std::string> failures = gather_texts(mine);
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  if (first == failures.end()) return;
  const bool alike = std::ranges::count(failures, *first) == size();
  throw std::runtime_error(alike ? *first : of_process(first - failures.begin(), *first));
}

void Processes::apart(const Work& poll, const std::function<void(const Work&)>& work) {
  if (size() == 1 || !poll) return work(poll);
  work([&] {
    any(true);
    poll();
  });
  while (any(false)) poll();
}

void Processes::sum(std::span<float> values) {
  if (size() == 1) return;
  meet();
  transport_->sum(values);
}

Processes::Runs Processes::runs_of(int count) {
  if (size() == 1) return {{count}, {0}};
  meet();
  Runs runs{std::vector(size(), count), std::vector(size(), 0)};
  std::iota(runs.starts.begin(), runs.starts.end(), 0);
  transport_->gather(runs.counts.data(), sizeof(int), std::vector(size(), 1), runs.starts);
  std::exclusive_scan(runs.counts.begin(), runs.counts.end(), runs.starts.begin(), 0);
  return runs;
}

void Processes::gather_rows(void* all, size_t row_bytes, int count, int capacity) {
  if (size() == 1) return;
  auto [counts, starts] = runs_of(count);
  for (int r = 0; r < size(); ++r) starts[r] = r * capacity;
  transport_->gather(all, row_bytes, counts, starts);
}

std::vector<std::string> Processes::gather_texts(const std::string& mine) {
  const std::vector<char> ended = gather(std::vector(mine.c_str(), mine.c_str() + mine.size() + 1));
  std::vector<std::string> texts;
  for (size_t start = 0; std::ssize(texts) < size(); start += texts.back().size() + 1) {
    texts.emplace_back(&ended[start]);
  }
  return texts;
}

Processes& alone() {
  static Processes one;
  return one;
}

}  // namespace hyperclr
