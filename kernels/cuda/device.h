#pragma once

#include <optional>

#include "kernels/cuda/check.h"
#include "kernels/cuda/libraries.h"
#include "kernels/device.h"

namespace hyperclr::cuda {

// The first visible GPU, with all work on one stream.
class CudaDevice final : public Device {
 public:
  CudaDevice();

  bool is_gpu() const override { return true; }
  std::string description() const override;
  void upload(void* device, const void* host, size_t bytes) override;
  void download(void* host, const void* device, size_t bytes) override;
  void zero(void* device, size_t bytes) override;
  void wait() override;
  void in_range(const char* name, const std::function<void()>& launches) override;
  std::function<void()> capture(std::function<void()> launches) override;

  cudaStream_t stream() const { return stream_.get(); }
  const Cublas& cublas() const { return cublas_; }
  const Cusparse& cusparse();

 private:
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
  Cublas cublas_;
  std::optional<Cusparse> cusparse_;
};

const OpTable& ops();

// Throws unless this build has code for the GPU.
void check_architecture();

// The tile ops, each defined in its family's cuda.cu.
void run_tiles(const Attention& op, CudaDevice& device);
void run_tiles(const AttentionGradients& op, CudaDevice& device);
void run_tiles(const Group& op, CudaDevice& device);
void run_tiles(const LibrarySegmentSum& op, CudaDevice& device);
void run_tiles(const LogSumExp& op, CudaDevice& device);
void run_tiles(const PackCandidates& op, CudaDevice& device);
void run_tiles(const Product& op, CudaDevice& device);
void run_tiles(const ScoreCandidates& op, CudaDevice& device);
void run_tiles(const WeightGradient& op, CudaDevice& device);

}  // namespace hyperclr::cuda
