// The op table of one instruction set.
#include "kernels/cpu/device.h"
#include "kernels/cpu/team.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

// The op is a copy so that the compiler knows that no store to a row can change it.
template <class Op>
__attribute__((flatten)) void run_rows(const Op op, Range rows) {
  for (int32_t r = rows.begin; r < rows.end; ++r) {
    if constexpr (ElementOp<Op>) {
      op.element(r);
    } else {
      op.row(Team{}, r);
    }
  }
}

struct BackEnd {
  template <class Op>
  static void run(const Op& op, Device& any) {
    auto& device = static_cast<CpuDevice&>(any);
    if constexpr (requires { run_tiles(op, device); }) {
      run_tiles(op, device);
    } else if constexpr (requires { device.run_plainly(op); }) {
      device.run_plainly(op);
    } else {
      // So few elements take less time than a barrier, and a trip between the cores' caches. A draw
      // of neighbours waits on memory, so it is shared out however few they are.
      constexpr int64_t kFewest = ElementOp<Op> && !std::is_same_v<Op, DrawNeighbours> ? 4096 : 1;
      const int64_t rows = op.rows.size();
      const int threads = device.threads();
      if (rows <= kFewest) return run_rows(op, part_of(rows, 0, 1));
      device.for_each_share([&](int share) { run_rows(op, part_of(rows, share, threads)); });
    }
  }
};

}  // namespace

extern constexpr OpTable kOps = OpTable::of<BackEnd>();

}  // namespace hyperclr::cpu::HYPERCLR_ISA
