#pragma once

#include <optional>

#include "kernels/cuda/check.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/nccl.h"
#include "kernels/cuda/schedule.h"
#include "kernels/device.h"
#include "kernels/product/arithmetic.h"

namespace hyperclr::cuda {

// One GPU, with all work on one stream.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number);

  bool is_gpu() const override { return true; }
  bool has_bf16() const override { return has_bf16_; }
  std::string description() const override;
  size_t free_bytes() const override;
  int32_t filling_rows() const override;
  std::string serial_number() const override;
  void upload(void* device, const void* host, size_t bytes) override;
  void download(void* host, const void* device, size_t bytes) override;
  void zero(void* device, size_t bytes) override;
  void wait() override;
  void join(Processes& processes) override;
  void sum_over_processes(Rows rows, Out x) override;
  void gather_from_processes(Rows own, void* all, size_t row_bytes) override;
  void in_range(const char* name, const std::function<void()>& launches) override;
  Replay capture(std::function<void()> launches) override;
  void fence() override;
  std::optional<double> tensor_core_share(const std::function<void()>& launches) override;
  void profiled(const std::function<void()>& work) override;

  bool on_tensor_cores(Precision precision) const {
    return has_bf16_ && precision == Precision::bf16;
  }
  // Into how many slices, up to `most`, to cut each of `tasks`, so that the GPU is full and every
  // block starts at once.
  int slices(int tasks, int most, int resident_blocks) const;

  // All work goes through here. It is enqueued at once, unless a graph is being captured.
  void submit(Launch launch);
  cudaStream_t stream() const { return stream_.get(); }
  // Zeros, which a launch must leave as it found them.
  unsigned* counters(int32_t count);

  // cuBLAS and cuSPARSE are opened on first use. The default model runs with the driver alone.
  void multiply(Sink c, int rows, int depth, Cublas::Factor a, Cublas::Factor b,
                Precision precision = Precision::fp32);
  void add_product(Out c, const Cusparse::Csr& a, In b, Arena::Scope& scratch);

  template <class Op>
  void count_products(const Op& op) {
    if (tally_ == nullptr) return;
    const Arithmetic work = ArithmeticOf(*this)(op);
    tally_->all += work.operations;
    if (on_tensor_cores(work.precision)) tally_->on_tensor_cores += work.operations;
  }

 private:
  struct Tally {
    double all = 0;
    double on_tensor_cores = 0;
  };

  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
  bool has_bf16_;
  cudaDeviceProp properties_;
  std::shared_ptr<void> counters_;
  int32_t counters_used_ = 0;
  std::vector<Launch>* recording_ = nullptr;
  Tally* tally_ = nullptr;
  std::optional<Cublas> cublas_;
  std::optional<Cusparse> cusparse_;
  std::unique_ptr<Collectives> nccl_;
};

const OpTable& ops();

// What the kernels that this GPU runs were compiled for, such as 80. That may be older than the
// GPU. Throws if the build has no code for it.
int compiled_architecture();

// The tile ops, each defined in its family's cuda.cu.
void run_tiles(const Affine& op, CudaDevice& device);
void run_tiles(const AffineBackward& op, CudaDevice& device);
void run_tiles(const Attention& op, CudaDevice& device);
void run_tiles(const AttentionGradients& op, CudaDevice& device);
void run_tiles(const ColumnSums& op, CudaDevice& device);
void run_tiles(const GraphAttentionBySource& op, CudaDevice& device);
void run_tiles(const GraphSum& op, CudaDevice& device);
void run_tiles(const Group& op, CudaDevice& device);
void run_tiles(const LibrarySegmentSum& op, CudaDevice& device);
void run_tiles(const LogSumExp& op, CudaDevice& device);
void run_tiles(const PackCandidates& op, CudaDevice& device);
void run_tiles(const Readout& op, CudaDevice& device);
void run_tiles(const ReadoutBackward& op, CudaDevice& device);
void run_tiles(const ScoreCandidates& op, CudaDevice& device);
void run_tiles(const ScoreCandidatesBackward& op, CudaDevice& device);
void run_tiles(const SegmentSum& op, CudaDevice& device);
void run_tiles(const SelectBest& op, CudaDevice& device);
void run_tiles(const SumSparseTerms& op, CudaDevice& device);

}  // namespace hyperclr::cuda
