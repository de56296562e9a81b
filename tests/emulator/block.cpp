#include "tests/emulator/block.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <device_functions.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "tests/emulator/fault.h"

namespace hyperclr::emulator {
namespace {

using Fiber = boost::context::fiber;

constexpr size_t kStackBytes = size_t{256} << 10;
constexpr int kMaxWarps = kMaxBlockThreads / kWarpSize;

struct Thread {
  Fiber fiber;  // Empty until the thread first waits.
  uint3 index;
  bool exited;
  // The warp operation that it waits in.
  WarpOp op;
  unsigned mask;
  int source_lane;
  uint32_t sent, received;
  WarpInstruction instruction;
  void* operands;
};

// Warps run one after another, each as far as it can, and so do the lanes of a warp. Threads thus
// drift as far apart as the barriers allow, which is what exposes a missing one.
class Scheduler {
 public:
  bool run(const std::function<void()>& body) {
    body_ = &body;
    synchronised_ = false;
    lay_out_threads();
    do {
      at_barrier_ = 0;
      wake_block();
      while (!ready_.empty()) run_next();
      check_no_lane_is_stuck();
    } while (at_barrier_ > 0);
    return synchronised_;
  }

  bool in_thread() const { return current_ >= 0; }

  void meet_block(std::source_location site) {
    require(in_thread(), "__syncthreads outside a kernel");
    if (at_barrier_++ == 0) barrier_ = site;
    if (site.line() != barrier_.line() || std::strcmp(site.file_name(), barrier_.file_name()) != 0)
      fault(fmt::format("divergent barrier: {}:{} reached{} while others wait at {}:{}",
                        site.file_name(), site.line(), running_thread(), barrier_.file_name(),
                        barrier_.line()));
    synchronised_ = true;
    yield();
  }

  uint32_t meet_lanes(WarpOp op, unsigned mask, uint32_t value, int selector, int width) {
    require(in_thread(), "a warp operation outside a kernel");
    require(width <= kWarpSize && std::has_single_bit(static_cast<unsigned>(width)),
            "a shuffle's width must be a power of two up to 32");
    const int warp = current_ / kWarpSize, lane = current_ % kWarpSize;
    const int source = source_lane(op, lane, selector, width);
    if ((mask >> lane & 1) == 0)
      fault(fmt::format("mask {:#010x} omits the calling lane{}", mask, running_thread()));
    if ((mask >> source & 1) == 0)
      fault(fmt::format("mask {:#010x} omits lane {}, read{}", mask, source, running_thread()));

    Thread& self = threads_[current_];
    self.op = op;
    self.mask = mask;
    self.source_lane = source;
    self.sent = value;
    synchronised_ |= op == WarpOp::sync;
    waiting_lanes_[warp] |= 1U << lane;
    if ((waiting_lanes_[warp] & mask) == mask) exchange_if_agreed(warp, op, mask);
    yield();
    return self.received;
  }

  void meet_warp(WarpInstruction instruction, void* operands) {
    require(in_thread(), "a warp operation outside a kernel");
    threads_[current_].instruction = instruction;
    threads_[current_].operands = operands;
    meet_lanes(WarpOp::instruction, ~0U, 0, 0, kWarpSize);
  }

 private:
  static void run_instruction(std::span<const Thread> lanes) {
    std::array<void*, kWarpSize> operands;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      require(lanes[lane].instruction == lanes[0].instruction,
              "the lanes of a warp are at different matrix instructions");
      operands[lane] = lanes[lane].operands;
    }
    lanes[0].instruction(operands);
  }

  static int source_lane(WarpOp op, int lane, int selector, int width) {
    const int first = lane & -width;
    if (op == WarpOp::shuffle) return first + (selector & (width - 1));
    const int partner = lane ^ (selector & (kWarpSize - 1));
    return partner < first + width ? partner : lane;
  }

  void lay_out_threads() {
    size_ = 0;
    for (unsigned z = 0; z < blockDim.z; ++z)
      for (unsigned y = 0; y < blockDim.y; ++y)
        for (unsigned x = 0; x < blockDim.x; ++x) {
          threads_[size_].index = {x, y, z};
          threads_[size_++].exited = false;
        }
  }

  void wake_block() {
    std::array<int, kMaxWarps> all_warps;
    const auto warps = std::span(all_warps).first((size_ + kWarpSize - 1) / kWarpSize);
    std::iota(warps.begin(), warps.end(), 0);
    scramble(warps);
    for (const int warp : warps) {
      const size_t start = ready_.size();
      for (int id = warp * kWarpSize; id < std::min(size_, (warp + 1) * kWarpSize); ++id)
        if (!threads_[id].exited) ready_.push_back(id);
      scramble(std::span(ready_).subspan(start));
    }
  }

  // A named lane may still be in an earlier operation with other lanes, and come to this one later.
  void exchange_if_agreed(int warp, WarpOp op, unsigned mask) {
    const auto lanes = std::span(threads_).subspan(warp * kWarpSize, kWarpSize);
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      const Thread& thread = lanes[std::countr_zero(rest)];
      if (thread.op != op || thread.mask != mask) return;
    }
    if (op == WarpOp::instruction) run_instruction(lanes);
    const size_t start = ready_.size();
    for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      lanes[lane].received = lanes[lanes[lane].source_lane].sent;
      ready_.push_back(warp * kWarpSize + lane);
    }
    scramble(std::span(ready_).subspan(start));
    waiting_lanes_[warp] &= ~mask;
  }

  void check_no_lane_is_stuck() const {
    for (int warp = 0; warp < kMaxWarps; ++warp) {
      const unsigned waiting = waiting_lanes_[warp];
      if (waiting == 0) continue;
      fault(fmt::format(
          "deadlock in warp {} of block ({}, {}, {}): lanes {:#010x} wait, but not all of mask "
          "{:#010x} came to the same warp operation",
          warp, blockIdx.x, blockIdx.y, blockIdx.z, waiting,
          threads_[warp * kWarpSize + std::countr_zero(waiting)].mask));
    }
  }

  void enter_next() {
    current_ = ready_.back();
    ready_.pop_back();
    threadIdx = threads_[current_].index;
  }

  void run_next() {
    enter_next();
    Fiber fiber = threads_[current_].fiber ? std::move(threads_[current_].fiber) : take_idle();
    fiber = std::move(fiber).resume();
    if (Thread& last = threads_[current_]; last.exited)
      idle_.push_back(std::move(fiber));
    else
      last.fiber = std::move(fiber);
    current_ = -1;
  }

  Fiber take_idle() {
    if (idle_.empty())
      return {std::allocator_arg, boost::context::protected_fixedsize_stack(kStackBytes),
              [this](Fiber&& scheduler) -> Fiber {
                scheduler_ = std::move(scheduler);
                serve();
              }};
    Fiber fiber = std::move(idle_.back());
    idle_.pop_back();
    return fiber;
  }

  // A fiber goes straight on to the next new thread, so threads that never wait cost no switch.
  [[noreturn]] void serve() {
    while (true) {
      (*body_)();
      threads_[current_].exited = true;
      if (!ready_.empty() && !threads_[ready_.back()].fiber)
        enter_next();
      else
        yield();
    }
  }

  void yield() { scheduler_ = std::move(scheduler_).resume(); }

  const std::function<void()>* body_ = nullptr;
  std::array<Thread, kMaxBlockThreads> threads_{};
  std::array<unsigned, kMaxWarps> waiting_lanes_{};
  std::vector<int> ready_;  // The last runs first.
  std::vector<Fiber> idle_;
  Fiber scheduler_;
  std::source_location barrier_;
  int size_ = 0, current_ = -1, at_barrier_ = 0;
  bool synchronised_ = false;
};

Scheduler scheduler;

uint64_t seed() {
  const char* text = std::getenv("HYPERCLR_EMULATOR_SEED");
  return text != nullptr ? std::strtoull(text, nullptr, 10) : 0;
}

}  // namespace

// Fisher-Yates on Knuth's linear congruential generator: this runs once per thread per wait.
void scramble(std::span<int> order) {
  static uint64_t state = seed();
  for (size_t left = order.size(); left > 1; --left) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    std::swap(order[left - 1], order[(state >> 32) * left >> 32]);
  }
}

std::string running_thread() {
  if (!scheduler.in_thread()) return "";
  return fmt::format(" by thread ({}, {}, {}) of block ({}, {}, {})", threadIdx.x, threadIdx.y,
                     threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
}

bool run_block(const std::function<void()>& body) { return scheduler.run(body); }

void meet_block(std::source_location site) { scheduler.meet_block(site); }

uint32_t meet_lanes(WarpOp op, unsigned mask, uint32_t value, int selector, int width) {
  return scheduler.meet_lanes(op, mask, value, selector, width);
}

void meet_warp(WarpInstruction instruction, void* operands) {
  scheduler.meet_warp(instruction, operands);
}

}  // namespace hyperclr::emulator

unsigned __match_any_sync(unsigned mask, int value) {
  using namespace hyperclr::emulator;
  struct Match {
    int value;
    unsigned lanes = 0;
  } mine{value};
  require(mask == ~0U, "__match_any_sync: only whole warps are emulated");
  const auto compare = [](WarpOperands lanes) {
    for (void* operands : lanes) {
      Match& own = *static_cast<Match*>(operands);
      for (int lane = 0; lane < kWarpSize; ++lane) {
        if (static_cast<Match*>(lanes[lane])->value == own.value) own.lanes |= 1U << lane;
      }
    }
  };
  meet_warp(compare, &mine);
  return mine.lanes;
}
