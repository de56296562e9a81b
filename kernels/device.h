// A place to keep memory and run ops.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/common/arena.h"
#include "kernels/ops.h"

namespace hyperclr {

class Processes;

// As the affinity mask, OMP_NUM_THREADS and a container's quota allow.
int permitted_cores();

struct GraphShape {
  int32_t nodes = 0;
  int32_t longest_path = 0;  // in nodes
};

struct Replay {
  std::function<void()> run;
  GraphShape shape = {};  // all zero unless it is a CUDA graph
};

// Ops and copies take effect in the order of the calls. Only download() and wait() block.
class Device {
 public:
  virtual ~Device() = default;

  virtual bool is_gpu() const = 0;
  // For work that stays on the host, such as building graphs.
  virtual int host_threads() const { return permitted_cores(); }
  // Whether bf16 products are faster here than fp32 ones.
  virtual bool has_bf16() const { return false; }
  Precision fastest_precision() const { return has_bf16() ? Precision::bf16 : Precision::fp32; }
  virtual std::string description() const = 0;
  // Tells a GPU from all others, however a process numbers them.
  virtual std::string serial_number() const { return {}; }

  Memory memory() const { return memory_; }
  // What a GPU can still allocate. The host has limits of its own; see model/base/memory_limit.h.
  virtual size_t free_bytes() const { return SIZE_MAX; }
  // The rows that a step needs to keep a GPU busy. A CPU is busy with any number.
  virtual int32_t filling_rows() const { return 0; }
  // `host` may be reused as soon as this returns.
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  virtual void zero(void* device, size_t bytes) = 0;
  virtual void wait() = 0;

  template <class Op>
  INLINE void run(const Op& op) {
    if constexpr (ComposedOp<Op>) {
      op.compose(*this);
    } else {
      static_cast<const Kernel<Op>&>(ops_).run(op, *this);
    }
  }

  // From now on, training and validation on this device are shared with the other processes'
  // devices. All processes join at once, and `processes` must outlive the device.
  virtual void join(Processes& processes);
  Processes& processes() const;
  // These two take their turn among the ops, on every process. Their rows have no gaps between
  // them.
  virtual void sum_over_processes(Rows rows, Out x);
  // Process r has written its `own` rows of `all`, from row r × own.capacity on.
  virtual void gather_from_processes(Rows own, void* all, size_t row_bytes);

  // Working memory for the span of one op.
  INLINE Arena::Scope scratch() { return Arena::Scope(scratch_); }
  const Arena& scratch_arena() const { return scratch_; }

  // Calls `launches` under a name that profilers show.
  virtual void in_range(const char* /*name*/, const std::function<void()>& launches) { launches(); }

  // Returns the quickest way to repeat `launches`, which has run once and will not change. A GPU
  // then runs ops side by side unless they name the same array, or a fence stands between them.
  virtual Replay capture(std::function<void()> launches) { return {std::move(launches)}; }
  // Must come before memory is used for another array.
  virtual void fence() {}
  // A fence costs a GPU more than the memory for an array smaller than this.
  static constexpr size_t kWorthAFence = size_t{64} << 20;

  // Runs `launches`. A GPU returns the share of their products' arithmetic that its tensor cores
  // did.
  virtual std::optional<double> tensor_core_share(const std::function<void()>& launches) {
    launches();
    return std::nullopt;
  }

  // Calls `work` between the start and the stop of an attached profiler's capture.
  virtual void profiled(const std::function<void()>& work) { work(); }

 protected:
  Device(const OpTable& ops, Memory memory) : ops_(ops), memory_(memory), scratch_(memory) {}

  // For a capture: runs `launches` so that no two share scratch memory without a fence.
  void with_scratch_apart(const std::function<void()>& launches) {
    scratch_.keep_scopes_apart(launches, kWorthAFence, [this] { fence(); });
  }

 private:
  const OpTable& ops_;
  Memory memory_;
  Arena scratch_;
  Processes* processes_ = nullptr;
};

// The instruction sets that this processor and system can run, best first.
std::vector<std::string> cpu_instruction_sets();

// Zero threads means all permitted cores; no instruction set means the best one.
std::unique_ptr<Device> open_cpu(int threads = 0, const std::string& instruction_set = {});

// Throws a std::runtime_error that says why, if no GPU works. The number wraps around, since a
// scheduler may show each process only its own GPU.
std::unique_ptr<Device> open_cuda(int number = 0);

}  // namespace hyperclr
