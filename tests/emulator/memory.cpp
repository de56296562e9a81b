#include "tests/emulator/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <vector>

#include "kernels/common/portable.h"
#include "tests/emulator/block.h"
#include "tests/emulator/fault.h"

namespace hyperclr::emulator {
namespace {

// Both are NaNs. They differ so that poison copied out of range still breaks a canary.
constexpr uint32_t kPoison = 0x7ff7dead;
constexpr uint32_t kCanary = 0x7ff7ca9e;
constexpr size_t kGuardBytes = size_t{1} << 20;
constexpr size_t kAlignment = 16;

// guard | canary, data, under 16 bytes of canary | guard
// The data ends at the guard, so an overrun stops at the instruction that makes it.
struct Allocation {
  char* pages;
  size_t page_bytes;
  char* data;
  size_t bytes;

  bool covers(const char* address) const {
    return pages - kGuardBytes <= address && address < pages + page_bytes + kGuardBytes;
  }
};

std::vector<Allocation> live, freed;
size_t used_bytes = 0;
thread_local bool device_is_open = false;
struct sigaction previous_handler;

size_t page_size() { return static_cast<size_t>(getpagesize()); }

const Allocation* find(const std::vector<Allocation>& allocations, const void* address) {
  for (const Allocation& allocation : allocations)
    if (allocation.covers(static_cast<const char*>(address))) return &allocation;
  return nullptr;
}

void protect(const Allocation& allocation, int access) {
  require(mprotect(allocation.pages, allocation.page_bytes, access) == 0, "mprotect failed");
}

const char* canary_page() {
  static const std::vector<uint32_t> page(page_size() / sizeof(kCanary), kCanary);
  return reinterpret_cast<const char*>(page.data());
}

// Calls visit(bytes, what they should hold, count) for the canaries on both sides.
void for_each_canary(const Allocation& allocation, auto visit) {
  const size_t before = allocation.data - allocation.pages;
  const size_t after = allocation.page_bytes - before - allocation.bytes;
  visit(allocation.pages, canary_page(), before);
  visit(allocation.data + allocation.bytes, canary_page() + page_size() - after, after);
}

std::string locate(const Allocation& allocation, const void* address) {
  return fmt::format("at byte {} of an allocation of {} bytes",
                     static_cast<const char*>(address) - allocation.data, allocation.bytes);
}

// Formatting is unsafe in a signal handler, but the process is ending, and not inside malloc.
void explain_segfault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const void* address = info->si_addr;
  const Allocation* allocation = find(live, address);
  if (find(freed, address) != nullptr) fault("access to freed device memory" + running_thread());
  if (allocation != nullptr && !device_is_open)
    fault("host access to device memory " + locate(*allocation, address));
  if (allocation != nullptr)
    fault("out-of-range access " + locate(*allocation, address) + running_thread());
  if (device_is_open)
    fault(
        fmt::format("illegal address {}{}; is an index uninitialised?", address, running_thread()));
  sigaction(SIGSEGV, &previous_handler, nullptr);  // Not ours: let it happen again.
}

void install_segfault_handler() {
  struct sigaction handler = {};
  handler.sa_sigaction = explain_segfault;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &handler, &previous_handler);
}

void* reserve(void* at, size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* pages = mmap(at, bytes, PROT_NONE, flags, -1, 0);
  require(pages != MAP_FAILED, "mmap failed");
  return pages;
}

void require_apart(const Region& a, const Region& b) {
  const auto* a_begin = static_cast<const char*>(a.begin);
  const auto* b_begin = static_cast<const char*>(b.begin);
  if (std::max(a_begin, b_begin) < std::min(a_begin + a.bytes, b_begin + b.bytes))
    fault(fmt::format("{} overlaps {}", a.name, b.name));
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_device() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void* allocate(size_t bytes) {
  const auto lock = lock_device();
  static std::once_flag installed;
  std::call_once(installed, install_segfault_handler);
  if (bytes > kDeviceBytes - used_bytes) return nullptr;
  used_bytes += bytes;

  const size_t page_bytes = round_up(bytes, page_size());
  char* pages = static_cast<char*>(reserve(nullptr, page_bytes + 2 * kGuardBytes)) + kGuardBytes;
  const Allocation allocation{pages, page_bytes, pages + page_bytes - round_up(bytes, kAlignment),
                              bytes};
  madvise(pages, page_bytes, MADV_HUGEPAGE);  // Opening and closing costs time for every page.
  protect(allocation, PROT_READ | PROT_WRITE);
  poison(allocation.data, bytes);
  for_each_canary(allocation, [](char* canary, const char* pattern, size_t count) {
    std::memcpy(canary, pattern, count);
  });
  protect(allocation, PROT_NONE);
  live.push_back(allocation);
  return allocation.data;
}

size_t free_bytes() {
  const auto lock = lock_device();
  return kDeviceBytes - used_bytes;
}

void release(void* pointer) {
  const auto lock = lock_device();
  const auto allocation = std::ranges::find(live, pointer, &Allocation::data);
  require(allocation != live.end(), "cudaFree: not the start of a live allocation");
  // The addresses stay reserved, so that a stale pointer never lands in a new allocation.
  reserve(allocation->pages, allocation->page_bytes);
  used_bytes -= allocation->bytes;
  freed.push_back(*allocation);
  live.erase(allocation);
}

void poison(void* begin, size_t bytes) {
  auto* at = static_cast<char*>(begin);
  for (; bytes >= sizeof(kPoison); bytes -= sizeof(kPoison), at += sizeof(kPoison))
    std::memcpy(at, &kPoison, sizeof(kPoison));
  std::fill_n(at, bytes, '\xff');
}

bool is_device_address(const void* address) {
  const auto lock = lock_device();
  return find(live, address) != nullptr || find(freed, address) != nullptr;
}

void require_on_device(const Region& region) {
  if (region.bytes == 0) return;
  const auto lock = lock_device();
  const Allocation* allocation = find(live, region.begin);
  if (allocation == nullptr)
    fault(fmt::format("{} is {} device memory", region.name,
                      is_device_address(region.begin) ? "freed" : "not"));
  const size_t offset = static_cast<const char*>(region.begin) - allocation->data;
  if (offset > allocation->bytes || region.bytes > allocation->bytes - offset)
    fault(fmt::format("{} is out of range: {} bytes {}", region.name, region.bytes,
                      locate(*allocation, region.begin)));
}

void require_disjoint(std::initializer_list<Region> outputs, std::initializer_list<Region> inputs) {
  for (const Region& input : inputs) require_on_device(input);
  for (const Region& output : outputs) {
    require_on_device(output);
    for (const Region& input : inputs) require_apart(output, input);
    for (const Region& other : outputs)
      if (&other != &output) require_apart(output, other);
  }
}

DeviceAccess::DeviceAccess() {
  for (const Allocation& allocation : live) protect(allocation, PROT_READ | PROT_WRITE);
  device_is_open = true;
}

DeviceAccess::~DeviceAccess() {
  device_is_open = false;
  for (const Allocation& allocation : live) protect(allocation, PROT_NONE);
}

void DeviceAccess::check_canaries() const {
  for (const Allocation& allocation : live) {
    for_each_canary(allocation, [&](const char* canary, const char* pattern, size_t count) {
      if (std::memcmp(canary, pattern, count) == 0) return;
      const char* broken = std::mismatch(canary, canary + count, pattern).first;
      fault("out-of-range write " + locate(allocation, broken));
    });
  }
}

}  // namespace hyperclr::emulator
