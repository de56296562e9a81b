// What carries host memory between processes. Every process makes the same calls, in one order.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>

namespace hyperclr {

struct Place {
  int process = 0;
  int size = 1;
  int machine = 0;  // the lowest process on this machine
  int local_number = 0;
  int local_size = 1;
};

class Transport {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  virtual ~Transport() = default;

  virtual Place place() const = 0;

  // Turns each number into its least over the processes, and leaves the core free while it waits.
  // After a missed deadline it returns false, and no further call may be made.
  virtual bool meet(std::span<int> numbers, Deadline deadline) = 0;

  virtual void sum(std::span<float> values) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int from) = 0;
  // Process r has written counts[r] rows of `all`, from row starts[r] on.
  virtual void gather(void* all, size_t row_bytes, std::span<const int> counts,
                      std::span<const int> starts) = 0;
};

}  // namespace hyperclr
