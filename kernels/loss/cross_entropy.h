// Softmax cross-entropy of queries against candidates: the catalogue loss (Eq. 22) and, with each
// query's own row as its target, the contrast (Eq. 8). A loss ends the tape, so the gradients are
// computed with it.
#pragma once

#include "kernels/batch/batch.h"
#include "kernels/common/atomic.h"
#include "kernels/common/precision.h"
#include "kernels/segments/segments.h"

namespace hyperclr {

// Both back ends work through the queries in tiles of this many, one for each bit of a Word.
inline constexpr int32_t kQueryTile = 64;

// s_qc = queries[q]·candidates[c] + offsets[c], or impossible where bit q % 64 of
// hidden[q / 64][c] is set. No query may have all its candidates hidden.
struct Logits {
  Rows query_rows;
  In queries;
  Rows candidate_rows;
  In candidates;
  const float* offsets = nullptr;  // optional
  Matrix<const Word> hidden = {};  // optional
  // For the logits, and for the products of the softmax weights that give the gradients.
  Precision precision = Precision::fp32;

  HD float offset(int32_t c) const { return offsets != nullptr ? offsets[c] : 0.F; }
};

// A tile op that never stores all the logits: see cpu.cpp and cuda.cu.
//   log_totals[q] = log (Σ_c exp s_qc + exp log_rests[q])
// and the gradients of `weight` times the mean of log_totals.
struct LogSumExp {
  Logits logits;
  float weight;
  float* log_totals;
  Sink dqueries;
  Sink dcandidates;
  const float* log_rests = nullptr;  // optional

  HD float log_rest(int32_t q) const { return log_rests != nullptr ? log_rests[q] : kImpossible; }
};

// Each query's targets, as candidates, with weights that sum to 1. Unused slots hold -1.
struct Targets {
  Matrix<const int32_t> candidates;  // if null, a query's one target is its number in the batch
  In weights;

  HD int32_t slots() const { return candidates ? candidates.width : 1; }
};

// For targets that are kept out of the Logits, and join the softmax with no offset.
struct TargetsApart {
  Rows candidates;  // all that a target may be
  In logits;        // by slot; null if the targets are not apart
  const float* log_totals = nullptr;
};

// losses[q] -= Σ_k w_qk s_qk, and its gradient for the queries. The candidates' share is listed
// for a SegmentSum: slot (q, k) pulls its candidate by pulls[q][k] queries[q].
struct SubtractTargets {
  Rows rows;
  Logits logits;
  Targets targets;
  float weight;
  float* losses;
  Out dqueries;
  Matrix<int32_t> pulled;
  Out pulls;
  In logits_apart = {};  // optional

  template <class Team>
  HD void row(Team team, int32_t q) const {
    const int width = logits.queries.width;
    const float log_total = losses[q];
    team.sync();
    float expected = 0;
    for (int k = 0; k < targets.slots(); ++k) {
      const int32_t c = targets.candidates ? targets.candidates[q][k] : rows.first() + q;
      const float share = targets.candidates ? targets.weights[q][k] : 1.F;
      const float chance = logits_apart ? expf(logits_apart[q][k] - log_total) : 0.F;
      const float pull = (chance - share) * weight / rows.divisor();
      team.once([&] {
        pulled[q][k] = c;
        pulls[q][k] = pull;
      });
      if (c < 0) continue;
      const float* candidate = logits.candidates[c];
      const float offset = logits_apart ? 0.F : logits.offset(c);
      expected += share * (dot(team, logits.queries[q], candidate, width) + offset);
      team.each(width, [&](auto at) {
        at.store(dqueries[q], at.load(dqueries[q]) + pull * at.load(candidate));
      });
    }
    team.once([&] { losses[q] = log_total - expected; });
  }
};

// *total += weight × the mean of x
struct AddMean {
  static constexpr bool kLongRows = true;

  Rows x_rows;
  const float* x;
  float weight;
  float* total;
  Rows rows{1};

  template <class Team>
  HD void row(Team team, int32_t) const {
    const float sum = team.add_up(x_rows.size(), [&](int32_t i) { return x[i]; });
    team.once([&] { *total += weight * sum / x_rows.divisor(); });
  }
};

// *loss += weight × mean_q (log Σ_c exp s_qc - Σ_k w_qk s_qk), and the gradients of that term
struct CrossEntropy {
  Logits logits;
  Targets targets;
  float weight;
  float* loss;
  Sink dqueries;
  Sink dcandidates;
  TargetsApart apart = {};

  template <class Device>
  void compose(Device& device) const {
    const Rows rows = logits.query_rows;
    const int32_t slots = targets.slots();
    auto scratch = device.scratch();
    auto* losses = scratch.template take<float>(rows.capacity);
    const Matrix<int32_t> pulled{scratch.template take<int32_t>(rows.capacity * slots), slots};
    const Out pulls = scratch.matrix(rows.capacity, slots);
    device.run(LogSumExp{logits, weight, losses, dqueries, dcandidates, apart.log_totals});
    device.run(SubtractTargets{rows, logits, targets, weight, losses, dqueries.matrix, pulled,
                               pulls, apart.logits});
    const Rows pullable = apart.logits ? apart.candidates : logits.candidate_rows;
    device.run(SegmentSum{group_entries(device, scratch, rows, pulled, pullable),
                          {logits.queries, pulls.data, slots},
                          {dcandidates.matrix, true}});
    device.run(AddMean{rows, losses, weight, loss});
  }
};

// Sets, in a cleared mask, each token's inputs so far in its window, but never its own targets.
struct HideInputs {
  Rows rows;  // tokens
  Packing packing;
  const int32_t* items;
  Matrix<const int32_t> targets;
  Matrix<Word> hidden;

  template <class Team>
  HD void row(Team team, int32_t token) const {
    const int32_t begin = packing.begin(token);
    team.spread(token - begin + 1, [&](int32_t position) {
      const int32_t item = items[begin + position];
      for (int k = 0; k < targets.width; ++k) {
        if (targets[token][k] == item) return;
      }
      atomic_or(hidden[token / kQueryTile][item], Word{1} << token % kQueryTile);
    });
  }
};

}  // namespace hyperclr
