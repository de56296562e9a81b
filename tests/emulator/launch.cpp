#include "tests/emulator/launch.h"

#include <device_functions.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "tests/emulator/architecture.h"
#include "tests/emulator/async_copy.h"
#include "tests/emulator/block.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace hyperclr::emulator {
namespace {

constexpr dim3 kMaxGrid(std::numeric_limits<int>::max(), 65535, 65535);
constexpr dim3 kMaxBlock(1024, 1024, 64);

std::span<char> shared;  // of the kernel that is running

uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

void require_within(const char* name, dim3 size, dim3 limit, uint64_t volume_limit) {
  if (size.x > limit.x || size.y > limit.y || size.z > limit.z || volume(size) == 0 ||
      volume(size) > volume_limit)
    fault(fmt::format("invalid launch: a {} of ({}, {}, {}), where the limit is {} in all", name,
                      size.x, size.y, size.z, volume_limit));
}

// Reads back what __launch_bounds__ left at the kernel's entry.
int max_block_threads(const void* kernel) {
  constexpr unsigned char kBranchTarget[] = {0xf3, 0x0f, 0x1e, 0xfa}, kNoOp = 0x90;
  const auto* code = static_cast<const unsigned char*>(kernel);
  if (std::ranges::equal(kBranchTarget, std::span(code, 4))) code += sizeof(kBranchTarget);
  int warps = 0;
  while (code[warps] == kNoOp) ++warps;
  return warps > 0 ? warps * kWarpSize : kMaxBlockThreads;
}

// The thread-local segment of the kernel's module, which holds every __shared__ variable.
std::span<char> shared_segment(const void* kernel) {
  struct Search {
    uintptr_t address;
    std::span<char> found;
  } search{reinterpret_cast<uintptr_t>(kernel), {}};
  const auto visit = [](dl_phdr_info* module, size_t, void* context) -> int {
    auto& [address, found] = *static_cast<Search*>(context);
    bool holds_kernel = false;
    size_t bytes = 0;
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) bytes = segment.p_memsz;
      if (segment.p_type == PT_LOAD)
        holds_kernel |= address - module->dlpi_addr - segment.p_vaddr < segment.p_memsz;
    }
    if (holds_kernel && module->dlpi_tls_data != nullptr)
      found = {static_cast<char*>(module->dlpi_tls_data), bytes};
    return holds_kernel;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

void run_grid(dim3 grid, dim3 block, const void* kernel, const std::function<void()>& body) {
  // The host's own thread-local variables lie in the same segment, so they are put back after.
  static std::vector<char> host_variables;
  shared = shared_segment(kernel);
  host_variables.assign(shared.begin(), shared.end());

  std::vector<int> order(volume(grid));
  std::iota(order.begin(), order.end(), 0);
  scramble(order);
  gridDim = grid;
  blockDim = block;
  bool shared_was_used = true;
  for (const unsigned id : order) {
    if (shared_was_used) poison(shared.data(), shared.size());
    blockIdx = {id % grid.x, id / grid.x % grid.y, id / grid.x / grid.y};
    shared_was_used = run_block(body);
    require_no_copy_in_flight();
  }
  std::ranges::copy(host_variables, shared.begin());
}

// Heaps and stacks lie high in the address space, where a pair of sizes is unlikely to point.
bool is_host_address(uintptr_t word) {
  if (word < uintptr_t{1} << 46 || word >= uintptr_t{1} << 48) return false;
  if (is_device_address(std::bit_cast<void*>(word))) return false;
  unsigned char resident = 0;
  return mincore(std::bit_cast<void*>(word - word % getpagesize()), 1, &resident) == 0;
}

}  // namespace

bool is_shared_address(const void* address) {
  return std::bit_cast<uintptr_t>(address) - std::bit_cast<uintptr_t>(shared.data()) <
         shared.size();
}

void require_no_host_pointer(const void* kernel, std::span<const std::byte> argument) {
  for (size_t at = 0; at < argument.size(); at += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, &argument[at], sizeof(word));
    if (!is_host_address(word)) continue;
    const Origin origin = Origin::here("kernel", kernel);
    const Blame blame(origin);
    fault(fmt::format("host pointer at byte {} of a {}-byte kernel argument", at, argument.size()));
  }
}

void launch_kernel(const cudaLaunchConfig_t& config, const void* kernel,
                   std::function<void()> body) {
  const Origin origin = Origin::here("kernel", kernel);
  const Blame blame(origin);
  require_within("grid", config.gridDim, kMaxGrid, kMaxGrid.x);
  require_within("block", config.blockDim, kMaxBlock, max_block_threads(kernel));
  require(config.dynamicSmemBytes == 0 && config.numAttrs == 0,
          "dynamic shared memory and launch attributes are not emulated");
  enqueue(config.stream, origin, [config, kernel, body = std::move(body)] {
    run_grid(config.gridDim, config.blockDim, kernel, body);
  });
}

}  // namespace hyperclr::emulator

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  using namespace hyperclr::emulator;
  *attributes = {.maxThreadsPerBlock = max_block_threads(kernel),
                 .ptxVersion = compiled_architecture()};
  return cudaSuccess;
}

// As if registers were the limit, and each thread had 168.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                          int threads, size_t /*shared_bytes*/) {
  using namespace hyperclr::emulator;
  require(threads <= max_block_threads(kernel), "occupancy: more threads than the kernel allows");
  *blocks = 65536 / (168 * threads);
  return cudaSuccess;
}
