#include "kernels/loss/cuda_passes.cuh"

namespace hyperclr::cuda {
namespace {

struct JoinQuerySlices {
  Rows rows;
  QuerySlices slices;
  CandidateSlices next;
  LogSumExp op;

  template <class Team>
  __device__ void row(Team team, int32_t q) const {
    if (q == 0) team.spread(next.counters, [&](int32_t i) { next.finished[i] = 0; });
    const float* tops = slices.tops + q * slices.count;
    const float* totals = slices.totals + q * slices.count;
    float top = fmaxf(kLowest, op.log_rest(q));
    team.spread(slices.count, [&](int s) { top = fmaxf(top, tops[s]); });
    top = team.join(top, Max{});
    const float total = __expf(op.log_rest(q) - top) + team.add_up(slices.count, [&](int s) {
      return __expf(tops[s] - top) * totals[s];
    });
    team.once([&] { op.log_totals[q] = top + logf(total); });
    team.each(slices.sums.width, [&](At at) {
      Quad sum = 0.F;
#pragma unroll 8
      for (int s = 0; s < slices.count; ++s) {
        sum = sum + __expf(tops[s] - top) * at.load(slices.sums[q * slices.count + s]);
      }
      put(at, op.dqueries[q], op.weight / (total * rows.divisor()) * sum);
    });
  }
};

}  // namespace

Passes::Passes(const LogSumExp& op, Tiling tiling, const CudaDevice& device,
               Arena::Scope& scratch) {
  constexpr int kMostShares = 8;  // one block adds them up
  const int dim = op.logits.queries.width;
  const int spans = ceil_div(dim, tiling.span);
  const auto grid = [&](int32_t owned, int walked_tiles) {
    const int tiles = ceil_div(owned, kQueryTile);
    return dim3(tiles, device.slices(tiles * spans, walked_tiles, tiling.resident_blocks), spans);
  };
  const int32_t n = op.logits.query_rows.capacity, m = op.logits.candidate_rows.capacity;
  query_grid = grid(n, ceil_div(m, tiling.walked_rows));
  candidate_grid = grid(m, lesser(kMostShares, ceil_div(n, tiling.walked_rows)));

  const auto slices = static_cast<int32_t>(query_grid.y);
  queries = {slices, scratch.take<float>(n * slices), scratch.take<float>(n * slices),
             scratch.matrix(n * slices, dim)};
  const auto shares = static_cast<int32_t>(candidate_grid.y);
  const auto counters = static_cast<int32_t>(shares > 1 ? candidate_grid.x * spans : 0);
  candidates = {shares, scratch.matrix(shares > 1 ? m * shares : 0, dim),
                scratch.take<unsigned>(counters), counters, op.dcandidates};
}

void join_query_slices(const LogSumExp& op, const Passes& passes, CudaDevice& device) {
  launch_rows(device, JoinQuerySlices{op.logits.query_rows, passes.queries, passes.candidates, op});
}

}  // namespace hyperclr::cuda
