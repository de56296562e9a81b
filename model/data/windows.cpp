#include "model/data/windows.h"

#include <algorithm>
#include <stdexcept>

namespace hyperclr {

std::vector<Window> training_windows(const Histories& histories, int32_t max_len,
                                     std::span<const int32_t> gaps) {
  std::vector<Window> windows;
  for (int32_t user = 0; user < histories.users(); ++user) {
    const int64_t first = histories.offsets[user];
    const int64_t limit = histories.offsets[user + 1];
    int64_t end = limit - 1;
    while (!gaps.empty() && end > first && end - 1 + std::abs(gaps[end - 1]) == limit) --end;
    for (; end > first; end -= max_len) {
      windows.push_back({user, first, std::max(first, end - max_len), end, limit});
    }
  }
  return windows;
}

std::vector<Window> query_windows(const Histories& histories, std::span<const Query> queries,
                                  int32_t max_len) {
  std::vector<Window> windows;
  windows.reserve(queries.size());
  for (const Query& query : queries) {
    const int32_t user = query.user;
    const int64_t end = query.end;
    const int64_t first = histories.offsets[user];
    windows.push_back({user, first, std::max(first, end - max_len), end, end});
  }
  return windows;
}

void shuffle(std::vector<Window>& windows, Random draws, int32_t parts) {
  std::ranges::sort(windows, {}, [=](const Window& window) {
    const Random own = draws.with(window.user);
    const uint32_t start = parts > 1 ? own.bits(UINT32_MAX) : 0;
    return std::pair(start + own.bits(window.skipped()) / parts, window.begin);
  });
}

std::vector<Window> with_new_targets(std::vector<Window> windows, std::span<const int32_t> gaps,
                                     std::span<const int32_t> learned) {
  std::erase_if(windows, [&](const Window& window) {
    const int64_t next = window.end - 1 + (gaps.empty() ? 1 : std::abs(gaps[window.end - 1]));
    return next < window.first + learned[window.user];
  });
  return windows;
}

int64_t count_tokens(std::span<const Window> windows) {
  int64_t tokens = 0;
  for (const Window& window : windows) tokens += window.length();
  return tokens;
}

Packed pack(std::span<const Window> windows, BatchLimits limits) {
  if (windows.size() >= INT32_MAX) {
    throw std::runtime_error("the histories make over 2^31 windows; raise max_len");
  }
  Packed packed;
  auto& [before, batches] = packed;
  const auto count = static_cast<int32_t>(windows.size());
  for (int32_t w = 0; w < count; ++w) {
    before.push_back(before.back() + windows[w].length());
    if (batches.empty() || before.back() - before[batches.back()] > limits.tokens ||
        w - batches.back() == limits.windows) {
      batches.push_back(w);
    }
  }
  // The loss is a mean, so a last batch of a few tokens would make a wild step. Share out the end.
  if (batches.size() > 1) {
    const int32_t previous = batches[batches.size() - 2];
    int32_t& last = batches.back();
    while (count - last < limits.windows &&
           before[count] - before[last - 1] <= before[last - 1] - before[previous]) {
      --last;
    }
  }
  batches.push_back(count);
  return packed;
}

}  // namespace hyperclr
