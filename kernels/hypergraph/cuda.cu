// The cuSPARSE path of the hypergraph. The scales change with every batch, so each product writes
// them out as the matrix's values. cuSPARSE wants offsets as wide as columns, so they are too.
#include <stdexcept>

#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

struct ListValues {
  Rows rows;
  GraphSum sum;
  int32_t* offsets;
  float* values;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    const auto begin = static_cast<int32_t>(sum.segments.offsets[r]);
    team.once([&] {
      if (r == 0) offsets[0] = 0;
      offsets[r + 1] = begin + sum.segments.size(r);
    });
    const float scale = sum.scales != nullptr ? sum.scales[r] : 1.F;
    const float* weights = sum.terms.weights;
    team.spread(sum.segments.size(r), [&](int32_t i) {
      values[begin + i] =
          weights != nullptr ? scale * weights[sum.segments.entries[begin + i]] : scale;
    });
  }
};

}  // namespace

void run_tiles(const LibrarySegmentSum& op, CudaDevice& device) {
  const Segments& segments = op.sum.segments;
  if (segments.entry_capacity > INT32_MAX) {
    throw std::runtime_error(
        "the hypergraph has over 2^31 entries, too many for cuSPARSE; set hypergraph.kernel=own");
  }
  const auto entries = static_cast<int32_t>(segments.entry_capacity);
  auto scratch = device.scratch();
  auto* offsets = scratch.take<int32_t>(segments.rows.capacity + 1);
  auto* values = scratch.take<float>(entries);
  launch_rows(device, ListValues{segments.rows, op.sum, offsets, values});
  const Sink y = op.sum.y;
  if (op.sum.base) {
    launch_rows(device, Copy{segments.rows, op.sum.base, y});
  } else if (!y.add) {
    launch_rows(device, Copy{.rows = segments.rows, .x = y.matrix, .y = y, .filled = {0}});
  }
  const Cusparse::Csr matrix{segments.rows.capacity, op.sources, entries, offsets,
                             segments.entries,       values};
  device.add_product(y.matrix, matrix, op.sum.terms.x, scratch);
}

}  // namespace hyperclr::cuda
