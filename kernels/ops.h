// Every op is a struct of pointers and sizes, declared once. There are five kinds:
//
//   element(i)       one thread for each of `rows`
//   row(team, r)     one team for each of `rows`; see cpu/team.h for what a team offers
//   compose(device)  a sequence of other ops, the same on every device
//   unfused(device)  the same, except on a back end that has fused them into a tile op
//   none of these    a tile op, which each back end writes for itself
//
// All but the composed ones are listed here, and each back end fills one table with them.
#pragma once

#include "kernels/adam/adam.h"
#include "kernels/adam/rows.h"
#include "kernels/attention/attention.h"
#include "kernels/batch/augment.h"
#include "kernels/batch/batch.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/feed_forward/feed_forward.h"
#include "kernels/graph_attention/draws.h"
#include "kernels/graph_attention/graph_attention.h"
#include "kernels/hypergraph/hypergraph.h"
#include "kernels/loss/binary.h"
#include "kernels/loss/cross_entropy.h"
#include "kernels/loss/list.h"
#include "kernels/loss/window_targets.h"
#include "kernels/norm/norm.h"
#include "kernels/processes/share.h"
#include "kernels/product/low_rank.h"
#include "kernels/product/product.h"
#include "kernels/ranking/ranking.h"
#include "kernels/readout/gate.h"
#include "kernels/readout/readout.h"
#include "kernels/readout/soft_choice.h"
#include "kernels/recent/recent.h"
#include "kernels/recurrent/gru.h"
#include "kernels/sampled/distinct.h"
#include "kernels/sampled/negatives.h"
#include "kernels/sampled/neighbours.h"
#include "kernels/segments/segments.h"
#include "kernels/sparse/sparse.h"
#include "kernels/time/periods.h"
#include "kernels/time/time.h"

namespace hyperclr {

class Device;

template <class Op>
concept ElementOp = requires { &Op::element; };
template <class Op, class Team>
concept RowOp = requires(const Op& op, Team team) { op.row(team, 0); };
template <class Op>
concept LongRowOp = Op::kLongRows;  // a GPU gives each row a whole block
template <class Op>
concept ComposedOp = requires(const Op& op, Device& device) { op.compose(device); };
template <class Op>
concept FusableOp = requires(const Op& op, Device& device) { op.unfused(device); };

template <class Op>
struct Kernel {
  void (*run)(const Op&, Device&);
};

template <class... Ops>
struct Table : Kernel<Ops>... {
  // BackEnd::run is a function template that takes any of the ops.
  template <class BackEnd>
  static constexpr Table of() {
    return Table{Kernel<Ops>{&BackEnd::template run<Ops>}...};
  }
};

// clang-format off
using OpTable = Table<
    AdvanceStep, AdamUpdate, CatchUpRows, UpdateRows,
    Attention, AttentionGradients, AddBiasSums,
    NextBatch, LoadWindows, LoadTargets, EncodeTimes, Augment,
    TakeShare, MoveRows,
    Copies, Activate, Multiply, Transpose,
    GraphAttention, GraphAttentionByDestination, GraphAttentionBySource,
    FillIntegers, MarkSeeds, ExpandFrontier, InvertOrder, ListEdges, PlaceSeeds,
    ScaleEdges, HideEdges, ScaleItems, LibrarySegmentSum,
    LogSumExp, SubtractTargets, AddMean, HideInputs,
    BinaryLossRows, ScoreCandidatesBackward, EncodeIntervals, ScaleRows,
    LayerNorm, LayerNormBackward, Normalize, NormalizeBackward,
    Affine, AffineBackward, FeedForward, FeedForwardBackward,
    PackCandidates, ScoreCandidates, FinalScores, LookUpScores, SelectBest, ListLoss,
    RunningMean, RunningMeanBackward, Readout, ReadoutBackward, Gate, GateBackward,
    Recent, RecentBackward, Pool, PoolBackward, MixBlocks, MixBlocksBackward,
    GatedMean, GatedMeanBackward, Gru, GruGradients,
    SumSparseTerms, Subgraph, SubgraphBackward, ListWindowTargets,
    CutIntoPeriods, SoftChoice, SoftChoiceBackward,
    ListKeys, ClaimKeys, MarkClaimants, NumberKeys, RenameKeys,
    DrawSharedNegatives, HideNegatives, ScoreTargets, DrawNeighbours, ListSources, AddToRows,
    Gather, Group, SegmentSum, GraphSum, ColumnSums>;
// clang-format on

}  // namespace hyperclr
