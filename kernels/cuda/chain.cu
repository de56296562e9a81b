#include "kernels/cuda/launch.cuh"
#include "kernels/product/block_product.cuh"

namespace hyperclr::cuda {
namespace {

__device__ inline int32_t first_row() { return static_cast<int32_t>(blockIdx.x) * kTeams; }

template <class Op>
__device__ void run_link(const Op& op) {
  const int32_t r = first_row() + team_number();
  if (r < op.rows.size()) op.row(Team<HalfWarp>{}, r);
}

__device__ inline void run_link(const Projection& op) {
  using Product = BlockProduct<kTeams>;
  const int32_t top = first_row();
  const Slab x = Slab{op.x, op.rows.size()}.from_row(top);
  if (x.rows <= 0) return;
  const int width = op.y.matrix.width;
  const auto multiply = [&](auto w) {
    Product::run(op.on_tensor_cores, x.matrix.width, width, AsStored{x}, w,
                 [&](At at, int r, Quad value) {
                   if (r >= x.rows) return;
                   if (op.bias != nullptr) value = value + at.load(op.bias);
                   put(at, op.y[top + r], op.activation(at, top + r, value));
                 });
  };
  op.transposed ? multiply(Transposed{{op.w, width}}) : multiply(AsStored{{op.w, x.matrix.width}});
}

template <class... Ops>
__device__ void run_any(const OneOf<Ops...>& link) {
  int32_t kind = 0;
  ((link.kind == kind++ ? run_link(*reinterpret_cast<const Ops*>(link.bytes)) : void()), ...);
}

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    run_chain(const __grid_constant__ Chain chain) {
#pragma unroll 1
  for (int32_t link = 0; link < chain.size; ++link) {
    if (link > 0) __syncthreads();
    run_any(chain.links[link]);
  }
}

}  // namespace

void enqueue(const Chain& chain, CudaDevice& device) {
  const int32_t rows = std::ranges::max(chain.links, {}, &Link::rows).rows;
  enqueue(device, run_chain, ceil_div(rows, kTeams), chain);
}

}  // namespace hyperclr::cuda
