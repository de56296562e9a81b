#include "kernels/loss/cuda_passes.cuh"

namespace hyperclr::cuda {
namespace {

struct JoinQuerySlices {
  Rows rows;
  QuerySlices slices;
  LogSumExp op;

  Uses uses() const {
    return Uses().any(rows, read(slices.tops), op.log_rests, op.log_totals, op.dqueries);
  }

  template <class Team>
  __device__ void row(Team team, int32_t q) const {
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

Passes::Passes(const LogSumExp& op, Tiling tiling, CudaDevice& device, Arena::Scope& scratch) {
  constexpr int kMostShares = 8;  // one block adds them up
  const int dim = op.logits.queries.width;
  const int spans = ceil_div(dim, tiling.span);
  const auto grid = [&](int32_t owned, int walked_tiles, int resident) {
    const int tiles = ceil_div(owned, kQueryTile);
    return dim3(tiles, device.slices(tiles * spans, walked_tiles, resident), spans);
  };
  const int32_t n = op.logits.query_rows.capacity, m = op.logits.candidate_rows.capacity;
  query_grid = grid(n, ceil_div(m, tiling.walked_rows), tiling.resident_by_query);
  candidate_grid =
      grid(m, lesser(kMostShares, ceil_div(n, tiling.walked_rows)), tiling.resident_by_candidate);

  const auto slices = static_cast<int32_t>(query_grid.y);
  queries = {slices, scratch.take<float>(n * slices), scratch.take<float>(n * slices),
             scratch.matrix(n * slices, dim)};
  const auto shares = static_cast<int32_t>(candidate_grid.y);
  candidates = {shares, scratch.matrix(shares > 1 ? m * shares : 0, dim),
                LastBlock::of(candidate_grid, device), op.dcandidates};

  const auto scoring = [&](Uses uses) {
    const Logits& logits = op.logits;
    return uses.any(logits.query_rows, logits.queries, logits.candidate_rows, logits.candidates,
                    logits.offsets, logits.hidden);
  };
  by_query = scoring({}).any(queries.tops, queries.totals, queries.sums);
  by_candidate =
      scoring(candidates.last.uses()).any(read(op.log_totals), candidates.shares, op.dcandidates);
}

void join_query_slices(const LogSumExp& op, const Passes& passes, CudaDevice& device) {
  launch_rows(device, JoinQuerySlices{op.logits.query_rows, passes.queries, op});
}

}  // namespace hyperclr::cuda
