// The cuSPARSE path of the hypergraph. The scales change with every batch, so each product writes
// them out as the matrix's values.
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

struct ListValues {
  Rows rows;
  SegmentSum sum;
  float* values;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    const int32_t begin = sum.segments.offsets[r];
    const float scale = sum.scales != nullptr ? sum.scales[r] : 1.F;
    const float* weights = sum.terms.weights;
    team.spread(sum.segments.offsets[r + 1] - begin, [&](int32_t i) {
      values[begin + i] =
          weights != nullptr ? scale * weights[sum.segments.entries[begin + i]] : scale;
    });
  }
};

}  // namespace

void run_tiles(const LibrarySegmentSum& op, CudaDevice& device) {
  const Segments& segments = op.sum.segments;
  auto scratch = device.scratch();
  auto* values = scratch.take<float>(segments.entry_capacity);
  launch_rows(device, ListValues{segments.rows, op.sum, values});
  Sink y = op.sum.y;
  if (op.sum.base) {
    launch_rows(device, Copy{segments.rows, op.sum.base, y});
    y.add = true;
  }
  const Cusparse::Csr matrix{segments.rows.capacity, op.sources,       segments.entry_capacity,
                             segments.offsets,       segments.entries, values};
  device.cusparse().multiply(y, matrix, op.sum.terms.x, scratch);
}

}  // namespace hyperclr::cuda
