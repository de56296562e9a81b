// The ranges of an arena that a tape has finished with.
#pragma once

#include <cstddef>
#include <map>
#include <span>

namespace hyperclr {

class SpareMemory {
 public:
  // Joins the range to any neighbours.
  void give(std::span<std::byte> range);
  // From the smallest range that is large enough. Null if none is.
  std::byte* take(size_t bytes);

 private:
  std::map<std::byte*, size_t> ranges_;
};

}  // namespace hyperclr
