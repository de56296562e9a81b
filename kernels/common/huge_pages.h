#pragma once

#include <sys/mman.h>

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

}  // namespace hyperclr
