#include "engine/spare_memory.h"

#include <algorithm>

namespace hyperclr {

void SpareMemory::give(std::span<std::byte> range) {
  size_t size = range.size();
  if (const auto after = ranges_.extract(range.data() + size)) size += after.mapped();
  const auto next = ranges_.lower_bound(range.data());
  if (next != ranges_.begin()) {
    auto& [start, before] = *std::prev(next);
    if (start + before == range.data()) {
      before += size;
      return;
    }
  }
  ranges_.emplace(range.data(), size);
}

std::byte* SpareMemory::take(size_t bytes) {
  const auto best = std::ranges::min_element(ranges_, {}, [&](const auto& range) {
    return std::pair(range.second < bytes, range.second);
  });
  if (best == ranges_.end() || best->second < bytes) return nullptr;
  const auto [start, size] = *best;
  ranges_.erase(best);
  if (size > bytes) ranges_.emplace(start + bytes, size - bytes);
  return start;
}

}  // namespace hyperclr
