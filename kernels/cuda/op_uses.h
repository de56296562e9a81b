// The uses of the element and row ops. Most name all their members, so that a new one cannot be
// forgotten. What no launch of a program writes, such as the log and the graphs, is left out.
#pragma once

#include "kernels/cuda/uses.h"
#include "kernels/ops.h"

namespace hyperclr::cuda {

// Any other op waits for all before it, and all after it wait for it.
template <class Op>
Uses uses_of(const Op& op) {
  if constexpr (requires { op.uses(); }) {
    return op.uses();
  } else {
    return {};
  }
}

// The batch

inline Uses uses_of(const NextBatch& op) { return Uses().any(op.counts); }

inline Uses uses_of(const LoadWindows& op) {
  const auto& [rows, plan, counts, log, windows, users, last, offsets, window_of, places, items] =
      op;
  return Uses().any(rows, counts, windows, users, last, offsets, window_of, places, items);
}

inline Uses uses_of(const EncodeTimes& op) {
  const auto& [rows, windows, window_of, positions, log, step, hidden_share, times, buckets,
               log_kinds, kinds] = op;
  return Uses().any(rows, windows, window_of, positions, step, times, buckets, kinds);
}

inline Uses uses_of(const LoadTargets& op) {
  const auto& [rows, windows, window_of, positions, log, step, decay, targets, weights, draws,
               gaps] = op;
  return Uses().any(rows, windows, window_of, positions, step, targets, weights, draws);
}

// The items that a sampled step lists

inline Uses uses_of(const FillIntegers& op) { return Uses().any(op.rows, op.y); }

inline Uses uses_of(const DrawSharedNegatives& op) {
  const auto& [rows, strata, step, items, offsets] = op;
  return Uses().any(rows, step, items, offsets);
}

inline Uses uses_of(const DrawNeighbours& op) {
  const auto& [rows, draw, views, item_rows, items, counts, own, neighbours, log_weights,
               own_sources, neighbour_sources] = op;
  return Uses().all(2, counts).any(rows, draw.step, item_rows, items, own, neighbours, log_weights,
                                   own_sources, neighbour_sources);
}

inline Uses uses_of(const ListKeys& op) {
  const auto& [rows, lists, keys, claims] = op;
  Uses uses;
  for (const KeyLists::Part& part : lists.parts) uses.any(part.list.rows, part.list.keys);
  return uses.any(rows, keys, claims);
}

inline Uses uses_of(const ClaimKeys& op) {
  const auto& [rows, keys, claims] = op;
  return Uses().any(rows, keys, claims);
}

inline Uses uses_of(const MarkClaimants& op) {
  const auto& [rows, keys, claims, marks] = op;
  return Uses().any(rows, keys, claims, marks);
}

inline Uses uses_of(const NumberKeys& op) {
  const auto& [rows, claimants, keys, claims, distinct] = op;
  return Uses().any(rows, claimants.offsets, claimants.entries, keys, claims, distinct);
}

inline Uses uses_of(const RenameKeys& op) {
  const auto& [rows, lists, claimants, keys, claims] = op;
  Uses uses;
  for (const auto& [list, numbers, reach] : lists.parts) uses.any(list.rows, numbers, reach);
  return uses.any(rows, claimants.offsets, claimants.entries, keys, claims);
}

// Rows and their norms

inline Uses uses_of(const Gather& op) {
  const auto& [rows, index, table, y] = op;
  return Uses().own(rows, y).any(index, table);
}

inline Uses uses_of(const Copies& op) {
  Uses uses;
  for (const auto& [rows, x, y, scale, filled] : op.parts) uses.own(filled, x).own(rows, y);
  return uses.any(op.rows);
}

inline Uses uses_of(const Activate& op) {
  const auto& [rows, activation, x, y] = op;
  return Uses().own(rows, activation.slopes, x, y);
}

inline Uses uses_of(const Multiply& op) {
  const auto& [rows, x, factor, y, dropout] = op;
  return Uses().own(rows, x, factor, y, dropout.draws);
}

inline Uses uses_of(const LayerNorm& op) {
  const auto& [rows, x, residual, gain, bias, y, unit, inverse, before, after] = op;
  return Uses().own(rows, x, residual, y, unit, inverse, before.draws, after.draws).any(gain, bias);
}

inline Uses uses_of(const LayerNormBackward& op) {
  const auto& [rows, norm, dy, dx, dresidual] = op;
  return Uses()
      .own(rows, read(norm.unit), read(norm.inverse), norm.before.draws, norm.after.draws)
      .own(rows, dy, dx, dresidual)
      .any(norm.gain);
}

inline Uses uses_of(const Normalize& op) {
  const auto& [rows, x, length, y] = op;
  return Uses().own(rows, x, y);
}

inline Uses uses_of(const NormalizeBackward& op) {
  const auto& [rows, x, length, dy, dx] = op;
  return Uses().own(rows, x, dy, dx);
}

// The graphs

inline Uses uses_of(const ScaleEdges& op) { return Uses().any(op.rows, op.edge_scales); }

inline Uses uses_of(const HideEdges& op) { return Uses().any(op.rows, op.users, op.edge_scales); }

inline Uses uses_of(const ScaleItems& op) {
  return Uses().any(op.rows, op.edge_scales, op.item_scales);
}

inline Uses uses_of(const ListSources& op) {
  const auto& [rows, own, table, neighbours, y] = op;
  return Uses().own(rows, own, y).any(table, neighbours);
}

inline Uses uses_of(const GraphAttention& op) {
  const auto& [rows, own, neighbours, bias, keys, values, alpha, y] = op;
  return Uses().own(rows, bias, alpha, y).any(own, neighbours, keys, values);
}

inline Uses uses_of(const GraphAttentionByDestination& op) {
  const auto& [rows, forward, dy, dscores, dqueries] = op;
  return Uses()
      .own(rows, read(forward.alpha), read(forward.y), dy, dscores, dqueries)
      .any(forward.neighbours, forward.keys, forward.values);
}

// The gate

inline Uses uses_of(const RunningMean& op) {
  const auto& [rows, offsets, x, y] = op;
  return Uses().any(rows, offsets, x, y);
}

inline Uses uses_of(const RunningMeanBackward& op) {
  const auto& [rows, offsets, dy, dx] = op;
  return Uses().any(rows, offsets, dy, dx);
}

inline Uses uses_of(const Gate& op) {
  const auto& [rows, z, p, w_view, w_user, q, user_rows] = op;
  return Uses().own(rows, z, p, q, user_rows).any(w_view, w_user);
}

inline Uses uses_of(const GateBackward& op) {
  const auto& [rows, gate, dq, dz, dp, dw_view, dw_user] = op;
  return Uses()
      .own(rows, gate.z, gate.p, gate.user_rows, dq, dz, dp, dw_view, dw_user)
      .any(gate.w_view, gate.w_user);
}

// The losses

inline Uses uses_of(const HideNegatives& op) {
  const auto& [rows, packing, inputs, targets, hidden] = op;
  return Uses().any(rows, packing, inputs, targets, hidden);
}

inline Uses uses_of(const ScoreTargets& op) {
  const auto& [rows, queries, candidates, targets, logits, log_totals] = op;
  return Uses().own(rows, queries, targets, logits, log_totals).any(candidates);
}

inline Uses uses_of(const SubtractTargets& op) {
  const auto& [rows, logits, targets, weight, losses, dqueries, pulled, pulls, apart] = op;
  return Uses()
      .own(rows, logits.queries, targets.candidates, targets.weights, apart)
      .own(rows, losses, dqueries, pulled, pulls)
      .any(logits.candidates, logits.offsets);
}

inline Uses uses_of(const AddMean& op) { return Uses().any(op.x_rows, op.x, op.total); }

// The update

inline Uses uses_of(const AddBiasSums& op) { return Uses().any(op.rows, op.sums, op.dbiases); }

inline Uses uses_of(const AddToRows& op) {
  const auto& [rows, named, x, table] = op;
  return Uses().own(rows, x).any(named, table);
}

inline Uses uses_of(const AdvanceStep& op) { return Uses().any(op.step, op.rates); }

inline Uses uses_of(const AdamUpdate& op) {
  const auto& [weights, means, variances, averages] = op.state;
  return Uses()
      .all(op.rows.capacity, weights, means, variances, averages, op.gradients)
      .any(op.rows, op.rates);
}

inline Uses uses_of(const UpdateRows& op) {
  const auto& [rows, named, gradients, table, step, rates] = op;
  const auto& [weights, means, variances, averages] = table.state;
  return Uses()
      .own(rows, gradients)
      .any(named, weights, means, variances, averages, table.last_steps, step, rates);
}

}  // namespace hyperclr::cuda
