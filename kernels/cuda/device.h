#pragma once

#include <optional>

#include "kernels/cuda/check.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/nccl.h"
#include "kernels/device.h"

namespace hyperclr::cuda {

// One GPU, with all work on one stream.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number);

  bool is_gpu() const override { return true; }
  bool has_bf16() const override { return has_bf16_; }
  std::string description() const override;
  size_t free_bytes() const override;
  std::string serial_number() const override;
  void upload(void* device, const void* host, size_t bytes) override;
  void download(void* host, const void* device, size_t bytes) override;
  void zero(void* device, size_t bytes) override;
  void wait() override;
  void join(Processes& processes) override;
  void sum_over_processes(Rows rows, Out x) override;
  void gather_from_processes(Rows own, void* all, size_t row_bytes) override;
  void in_range(const char* name, const std::function<void()>& launches) override;
  std::function<void()> capture(std::function<void()> launches) override;
  size_t graph_nodes() const override { return graph_nodes_; }
  void profiled(const std::function<void()>& work) override;

  bool on_tensor_cores(Precision precision) const {
    return has_bf16_ && precision == Precision::bf16;
  }
  // Into how many slices, up to `most`, to cut each of `tasks`, so that the GPU is full and every
  // block starts at once.
  int slices(int tasks, int most, int resident_blocks) const;

  cudaStream_t stream() const { return stream_.get(); }
  // Opened on first use. The default model needs neither, and so runs with the driver alone.
  const Cublas& cublas();
  const Cusparse& cusparse();

 private:
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
  bool has_bf16_;
  cudaDeviceProp properties_;
  size_t graph_nodes_ = 0;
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
void run_tiles(const ScoreCandidates& op, CudaDevice& device);
void run_tiles(const ScoreCandidatesBackward& op, CudaDevice& device);
void run_tiles(const SegmentSum& op, CudaDevice& device);
void run_tiles(const SumSparseTerms& op, CudaDevice& device);

}  // namespace hyperclr::cuda
