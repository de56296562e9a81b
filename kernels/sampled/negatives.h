// The softmax over a catalogue, with its total estimated from negatives that a batch shares:
//   Σ_c exp s_qc  ≈  Σ_targets exp s_qk  +  Σ_other negatives exp(s_qn - log Q_n)
#pragma once

#include "kernels/elementwise/elementwise.h"
#include "kernels/loss/cross_entropy.h"

namespace hyperclr {

// A partition of the catalogue. Each stratum gives one negative, so none is drawn twice, and
// Q_n is 1 / the size of its stratum.
struct Strata {
  int32_t count;
  const int32_t* starts;  // [count + 1]
  const int32_t* items;
};

struct DrawSharedNegatives {
  Rows rows;
  Strata strata;
  const Step* step;
  int32_t* items;
  float* offsets;  // -log Q

  HD void element(int32_t n) const {
    const int32_t size = strata.starts[n + 1] - strata.starts[n];
    items[n] = strata.items[strata.starts[n] + step->draws(Draw::shared_negatives).below(size, n)];
    offsets[n] = logf(static_cast<float>(size));
  }
};

// Sets, in a cleared mask, the negatives that are a token's targets or, if asked, its inputs so
// far. The negatives are the candidates below the mask's width.
struct HideNegatives {
  Rows rows;  // tokens
  Packing packing;
  const int32_t* inputs;  // optional
  Matrix<const int32_t> targets;
  Matrix<Word> hidden;

  template <class Team>
  HD void row(Team team, int32_t token) const {
    const auto hide = [&](int32_t c) {
      if (c < 0 || c >= hidden.width) return;
      atomic_or(hidden[token / kQueryTile][c], Word{1} << token % kQueryTile);
    };
    team.spread(targets.width, [&](int32_t k) { hide(targets[token][k]); });
    if (inputs == nullptr) return;
    team.spread(token - packing.begin(token) + 1, [&](int32_t age) { hide(inputs[token - age]); });
  }
};

// The logit of each distinct target of a query, and the log of the sum of their exponentials.
struct ScoreTargets {
  Rows rows;
  In queries;
  In candidates;
  Matrix<const int32_t> targets;
  Out logits;  // impossible in an unused or repeated slot
  float* log_totals;

  template <class Team>
  HD void row(Team team, int32_t q) const {
    float top = kLowest;
    float total = 0;
    for (int k = 0; k < targets.width; ++k) {
      const int32_t c = targets[q][k];
      bool counts = c >= 0;
      for (int before = 0; before < k; ++before) counts &= targets[q][before] != c;
      const float s = counts ? dot(team, queries[q], candidates[c], queries.width) : kImpossible;
      team.once([&] { logits[q][k] = s; });
      const float new_top = greater(top, s);
      total = total * expf(top - new_top) + expf(s - new_top);
      top = new_top;
    }
    team.once([&] { log_totals[q] = top + logf(total); });
  }
};

// CrossEntropy with that estimate. The logits are those of the negatives, which are the first of
// `all` the candidates, and which hide each query's targets.
struct SampledCrossEntropy {
  CrossEntropy exact;
  Rows all;

  template <class Device>
  void compose(Device& device) const {
    const Logits& logits = exact.logits;
    const Rows rows = logits.query_rows;
    auto scratch = device.scratch();
    const ScoreTargets targets{rows,
                               logits.queries,
                               logits.candidates,
                               exact.targets.candidates,
                               scratch.matrix(rows.capacity, exact.targets.slots()),
                               scratch.template take<float>(rows.capacity)};
    device.run(targets);
    device.run(only({.rows = all, .x = logits.candidates, .y = exact.dcandidates, .filled = {0}}));
    CrossEntropy sampled = exact;
    sampled.dcandidates.add = true;
    sampled.apart = {all, targets.logits, targets.log_totals};
    device.run(sampled);
  }
};

}  // namespace hyperclr
