#include "kernels/cpu/device.h"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>

#include "kernels/common/huge_pages.h"
#include "kernels/cpu/control_groups.h"
#include "kernels/ranking/select_best.h"

namespace hyperclr {
namespace cpu {

// clang-format off
namespace avx512bf16 { extern const OpTable kOps; }
namespace avx512 { extern const OpTable kOps; }
namespace avx2 { extern const OpTable kOps; }
namespace sse4 { extern const OpTable kOps; }
namespace baseline { extern const OpTable kOps; }
// clang-format on

namespace {

constexpr std::string_view kBf16Set = "avx512bf16";

struct InstructionSet {
  std::string_view name;
  int64_t highway_target;  // 0 if it runs everywhere
  const OpTable* ops;
};

constexpr InstructionSet kInstructionSets[] = {
#if HWY_ARCH_X86_64 && defined(HYPERCLR_SANITIZED)
    {"avx2", HWY_AVX2, &avx2::kOps},
#elif HWY_ARCH_X86_64
    {kBf16Set, HWY_AVX3, &avx512bf16::kOps},
    {"avx512", HWY_AVX3, &avx512::kOps},
    {"avx2", HWY_AVX2, &avx2::kOps},
    {"sse4", HWY_SSE4, &sse4::kOps},
#endif
    {HWY_ARCH_ARM_A64 ? "neon" : "scalar", 0, &baseline::kOps},
};

// Highway asks the operating system as well as the processor.
bool usable(const InstructionSet& set) {
#if HWY_ARCH_X86_64
  // Intel's cores have these instructions too, but are reported to run them slower than fp32.
  const bool quick_bf16 = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
  if (set.name == kBf16Set && !quick_bf16) return false;
#endif
  return (hwy::SupportedTargets() & set.highway_target) == set.highway_target;
}

// Gathers from large tables miss the address cache far less often on huge pages.
void* allocate(size_t bytes) {
  const bool large = bytes >= kHugePage;
  void* block = nullptr;
  if (posix_memalign(&block, large ? kHugePage : Arena::kAlignment, bytes) != 0)
    throw std::bad_alloc();
  if (large) madvise(block, bytes, MADV_HUGEPAGE);  // only a hint
  return block;
}

constexpr Memory kHostMemory{allocate, [](void* block) { std::free(block); }};

}  // namespace

CpuDevice::CpuDevice(const OpTable& ops, std::string instruction_set, int threads)
    : Device(ops, kHostMemory),
      instruction_set_(std::move(instruction_set)),
      threads_(threads),
      pool_(threads) {}

bool CpuDevice::is_gpu() const { return false; }

int CpuDevice::host_threads() const { return threads_; }

bool CpuDevice::has_bf16() const { return instruction_set_ == kBf16Set; }

std::string CpuDevice::description() const {
  return fmt::format("{}, {} thread{}", instruction_set_, threads_, threads_ == 1 ? "" : "s");
}

void CpuDevice::upload(void* device, const void* host, size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(host), bytes, static_cast<std::byte*>(device));
}

void CpuDevice::download(void* host, const void* device, size_t bytes) {
  upload(host, device, bytes);
}

void CpuDevice::zero(void* device, size_t bytes) {
  constexpr size_t kPiece = 1 << 18;
  const auto clear = [&](size_t piece) {
    const size_t start = piece * kPiece;
    std::memset(static_cast<std::byte*>(device) + start, 0, std::min(kPiece, bytes - start));
  };
  bytes <= kPiece ? clear(0) : for_each_task(static_cast<int>(ceil_div(bytes, kPiece)), clear);
}

void CpuDevice::wait() {}

void CpuDevice::run_plainly(const LibrarySegmentSum& op) { run(op.sum); }

void CpuDevice::run_plainly(const SelectBest& op) {
  for_each_task(op.rows.size(), [&](int r) {
    const std::span best(op.best[r], op.best.width);
    const size_t count = select_best(std::span(op.scores[r], op.scores.width), best).value_or(0);
    std::ranges::fill(best.subspan(count), SelectBest::Entry{});
  });
}

}  // namespace cpu

namespace {

int core_limit = 0;

// OMP_NUM_THREADS is how schedulers and users size the threads of any numerical program.
int wanted_cores() {
  const char* value = std::getenv("OMP_NUM_THREADS");
  const std::string_view text = value != nullptr ? value : "";
  int cores = 0;
  std::from_chars(text.begin(), text.end(), cores);
  return cores > 0 ? cores : cpu::cores_in_mask();
}

}  // namespace

void cpu::limit_cores(int cores) { core_limit = cores; }

int permitted_cores() {
  static const std::optional<int64_t> quota = cpu::quota_of_cores();
  const int64_t cores = core_limit > 0 ? core_limit : wanted_cores();
  return static_cast<int>(std::min(cores, quota.value_or(cores)));
}

std::vector<std::string> cpu_instruction_sets() {
  std::vector<std::string> names;
  for (const auto& set : cpu::kInstructionSets) {
    if (cpu::usable(set)) names.emplace_back(set.name);
  }
  return names;
}

std::unique_ptr<Device> open_cpu(int threads, const std::string& instruction_set) {
  for (const auto& set : cpu::kInstructionSets) {
    if (cpu::usable(set) && (instruction_set.empty() || instruction_set == set.name)) {
      return std::make_unique<cpu::CpuDevice>(*set.ops, std::string(set.name),
                                              threads > 0 ? threads : permitted_cores());
    }
  }
  throw std::runtime_error(fmt::format("this processor cannot run {}", instruction_set));
}

}  // namespace hyperclr
