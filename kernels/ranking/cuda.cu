// The packed candidates are the table's rows, rounded.
#include "kernels/cuda/launch.cuh"

namespace hyperclr::cuda {
namespace {

struct RoundRows {
  Rows rows;
  In x;
  Precision precision;
  Out y;

  template <class Team>
  __device__ void row(Team team, int32_t r) const {
    team.spread(x.width, [&](int32_t k) {
      y[r][k] = precision == Precision::bf16 ? round_to_bf16(x[r][k]) : x[r][k];
    });
  }
};

}  // namespace

void run_tiles(const PackCandidates& op, CudaDevice& device) {
  const PackedCandidates& packed = op.packed;
  launch_rows(device,
              RoundRows{{packed.count}, op.table, packed.precision, {packed.data, packed.dim}});
}

void run_tiles(const ScoreCandidates& op, CudaDevice& device) {
  const PackedCandidates& packed = op.candidates;
  auto scratch = device.scratch();
  const Out queries = scratch.matrix(op.rows.capacity, packed.dim);
  launch_rows(device, RoundRows{op.rows, op.queries, packed.precision, queries});
  device.cublas().multiply({op.logits.columns(0, packed.count)}, op.rows.capacity, packed.dim,
                           {queries, false}, {In{packed.data, packed.dim}, true});
}

}  // namespace hyperclr::cuda
