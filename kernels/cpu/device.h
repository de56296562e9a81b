#pragma once

#include <atomic>

#include "kernels/cpu/thread_pool.h"
#include "kernels/device.h"

namespace hyperclr::cpu {

class CpuDevice final : public Device {
 public:
  CpuDevice(const OpTable& ops, std::string instruction_set, int threads);

  bool is_gpu() const override;
  int host_threads() const override;
  bool has_bf16() const override;
  std::string description() const override;
  void upload(void* device, const void* host, size_t bytes) override;
  void download(void* host, const void* device, size_t bytes) override;
  void zero(void* device, size_t bytes) override;
  void wait() override;

  // These are the same for every instruction set. The CPU has only its own sparse product.
  void run_plainly(const LibrarySegmentSum& op);
  void run_plainly(const SelectBest& op);

  // Work is always cut by shape, so this number changes no result.
  INLINE int threads() const { return threads_; }

  // Calls body(share) for each share below threads(), side by side. No share may wait for another.
  template <class Body>
  INLINE void for_each_share(const Body& body) {
    pool_.run({[](const void* any, int share) { (*static_cast<const Body*>(any))(share); }, &body});
  }

  // Calls body(task) for each task below `tasks`. A share is a run of neighbouring tasks.
  template <class Body>
  INLINE void for_each_task(int tasks, const Body& body) {
    for_each_share([&body, tasks, shares = threads_](int share) {
      const auto start = [&](int64_t of) { return static_cast<int>(tasks * of / shares); };
      for (int task = start(share), end = start(share + 1); task < end; ++task) body(task);
    });
  }

  // Calls body(task, share), for tasks of unequal size. A share takes the next few when it is free.
  template <class Body>
  INLINE void for_each_uneven_task(int tasks, const Body& body) {
    const int few = greater(1, tasks / (16 * threads_));
    std::atomic<int> next = 0;
    for_each_share([&](int share) {
      for (int first = next.fetch_add(few); first < tasks; first = next.fetch_add(few)) {
        for (int task = first; task < lesser(first + few, tasks); ++task) body(task, share);
      }
    });
  }

 private:
  std::string instruction_set_;
  int threads_;
  ThreadPool pool_;
};

#ifdef HYPERCLR_ISA
namespace HYPERCLR_ISA {

// The tile ops, and the row ops that have a faster way here, each defined in its family's cpu.cpp.
void run_tiles(const Affine& op, CpuDevice& device);
void run_tiles(const AffineBackward& op, CpuDevice& device);
void run_tiles(const Attention& op, CpuDevice& device);
void run_tiles(const AttentionGradients& op, CpuDevice& device);
void run_tiles(const ColumnSums& op, CpuDevice& device);
void run_tiles(const FeedForward& op, CpuDevice& device);
void run_tiles(const FeedForwardBackward& op, CpuDevice& device);
void run_tiles(const GraphAttentionBySource& op, CpuDevice& device);
void run_tiles(const GraphSum& op, CpuDevice& device);
void run_tiles(const Group& op, CpuDevice& device);
void run_tiles(const LogSumExp& op, CpuDevice& device);
void run_tiles(const PackCandidates& op, CpuDevice& device);
void run_tiles(const Readout& op, CpuDevice& device);
void run_tiles(const ReadoutBackward& op, CpuDevice& device);
void run_tiles(const ScoreCandidates& op, CpuDevice& device);
void run_tiles(const ScoreCandidatesBackward& op, CpuDevice& device);
void run_tiles(const SegmentSum& op, CpuDevice& device);
void run_tiles(const SumSparseTerms& op, CpuDevice& device);

}  // namespace HYPERCLR_ISA
#endif

}  // namespace hyperclr::cpu
