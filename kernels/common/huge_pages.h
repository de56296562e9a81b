#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>

namespace hyperclr {

inline constexpr size_t kHugePage = size_t{2} << 20;

// Faults on small pages take longer than the copy that fills them. This is only a hint.
template <class Container>
void reserve_in_huge_pages(Container& values, size_t count) {
  values.reserve(count);
  void* start = values.data();
  size_t bytes = count * sizeof(values[0]);
  if (std::align(kHugePage, kHugePage, start, bytes) == nullptr) return;
  madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

// The range stays usable. Its whole pages become zeros, and cost nothing until they are written.
inline void give_back_pages(void* start, size_t bytes) {
  const auto page = static_cast<size_t>(getpagesize());
  if (std::align(page, page, start, bytes) == nullptr) return;
  madvise(start, bytes / page * page, MADV_DONTNEED);
}

}  // namespace hyperclr
