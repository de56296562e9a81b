// The GPU's op table.
#include "kernels/common/op_name.h"
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

struct BackEnd {
  template <class Op>
  static void run(const Op& op, Device& any) {
    auto& device = static_cast<CudaDevice&>(any);
    static const std::string name = name_of_op(typeid(Op));
    device.in_range(name.c_str(), [&] {
      if constexpr (ElementOp<Op> || RowOp<Op, Team<HalfWarp>>) {
        launch_rows(device, op);
      } else if constexpr (FusableOp<Op>) {
        op.unfused(any);
      } else {
        if constexpr (std::is_invocable_v<ArithmeticOf, Op>) device.count_products(op);
        run_tiles(op, device);
      }
    });
  }
};

}  // namespace

const OpTable& ops() {
  static const OpTable table = OpTable::of<BackEnd>();
  return table;
}

int compiled_architecture() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, element_kernel<FillIntegers>),
        "find code for this GPU (add it to CMAKE_CUDA_ARCHITECTURES)");
  return attributes.ptxVersion;
}

}  // namespace hyperclr::cuda
