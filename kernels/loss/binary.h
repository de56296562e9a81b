// Eq. 22-23: the binary cross-entropy of a softmax. A logit's gradient depends on sums over its
// whole row of probabilities, so the logits are stored, for a chunk of the queries at a time.
#pragma once

#include "kernels/elementwise/elementwise.h"
#include "kernels/loss/cross_entropy.h"
#include "kernels/ranking/ranking.h"

namespace hyperclr {

// With p = softmax(s) and target t:  loss = -log p_t - Σ_{c ≠ t} log(1 - p_c). It turns each row of
// logits into the gradient of the mean loss:
//   ds_c = p_c (1 - R) + p_c / (1 - p_c),  ds_t = p_t (1 - R) - 1,  R = Σ_{c ≠ t} p_c / (1 - p_c)
// As a p_c nears 1, 1 - p_c rounds to 0. At most one candidate can be such a rival, and its term is
// taken apart, as log Σ exp s less the same without it.
struct BinaryLossRows {
  static constexpr bool kLongRows = true;
  static constexpr float kRivalShare = 0.55F;

  Rows rows;
  int32_t first;  // the chunk's first query
  Rows query_rows;
  const int32_t* targets;
  int32_t candidates;
  Out logits;  // rows past the last query, and columns past the last candidate, become 0
  float* losses;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const int32_t q = first + r;
    const int width = logits.width;
    float* s = logits[r];
    if (q >= query_rows.size()) {
      team.each(width, [&](auto at) { at.store(s, at.zero()); });
      return;
    }
    team.spread(width - candidates, [&](int32_t c) { s[candidates + c] = kImpossible; });
    const float target = take_out(team, s, targets[q]);
    const Totals all = totals_of(team, s, target);

    int32_t rival = -1;
    Totals rest = all;
    if (all.share(all.top_other) > kRivalShare) {
      rival = team.add_up(candidates, [&](int32_t c) { return s[c] == all.top_other ? c : 0; });
      take_out(team, s, rival);
      rest = totals_of(team, s, target);
    }

    // From here s holds the softmax without the rival, and p = rest_share × s.
    const float rest_share = all.share(rest.top) * rest.sum;
    const float odds = team.sum(width, [&](auto at) {
      const auto share = (1 / rest.sum) * exp(at.load(s) - rest.top);
      at.store(s, share);
      return odds_of(rest_share * share);
    });
    const float slope = rival < 0 ? 1 - odds : rest_share * (2 - odds) - 1;
    const float scale = 1 / query_rows.divisor();
    const float others = team.sum(width, [&](auto at) {
      const auto share = at.load(s);
      at.store(s, scale * (slope * share + odds_of(rest_share * share)));
      return surprise_of_absence(rest_share * share);
    });
    team.sync();
    team.once([&] {
      s[targets[q]] = scale * (slope * rest.share(target) - 1);
      if (rival >= 0) s[rival] = scale * (1 - rest_share) * (2 - odds);
      losses[q] = all.surprise(target) + (all.surprise(rest.top) - logf(rest.sum)) + others;
    });
  }

  // A softmax over the target's logit and those left in the row.
  struct Totals {
    float top_other;
    float top;
    float sum;  // Σ exp(s - top)

    HD float share(float logit) const { return expf(logit - top) / sum; }
    HD float surprise(float logit) const { return (top - logit) + logf(sum); }
  };

  template <class Team>
  HD Totals totals_of(Team team, const float* s, float target) const {
    const float top_other = team.max(logits.width, [&](auto at) { return at.load(s); });
    const float top = greater(top_other, target);
    const float sum = team.sum(logits.width, [&](auto at) { return exp(at.load(s) - top); });
    return {top_other, top, sum + expf(target - top)};
  }

  template <class Team>
  HD static float take_out(Team team, float* s, int32_t c) {
    const float logit = s[c];
    team.sync();
    team.once([&] { s[c] = kImpossible; });
    team.sync();
    return logit;
  }

  template <class V>
  HD static V odds_of(V p) {
    return p / (1.F - p);
  }

  // -log(1 - p) = 2 atanh(p / (2 - p)). The series is exact in fp32 up to a rival's probability,
  // and keeps the digits of a small p, which 1 - p would lose.
  template <class V>
  HD static V surprise_of_absence(V p) {
    const V z = p / (2.F - p);
    V series = 1.F / 13;
    for (int power = 11; power > 0; power -= 2)
      series = series * (z * z) + 1.F / static_cast<float>(power);
    return 2.F * z * series;
  }
};

// *loss += the mean of BinaryLossRows' losses, and the gradients of that term
struct BinaryCrossEntropy {
  Rows query_rows;
  In queries;
  int32_t candidate_count;
  In candidates;
  const int32_t* targets;
  Precision precision;  // of the logits
  float* loss;
  Sink dqueries;
  Sink dcandidates;

  Copies copy_queries(Rows rows, In x, Sink y) const {
    return {rows, {{rows, x, y, 1, query_rows}}};
  }

  template <class Device>
  void compose(Device& device) const {
    const int32_t capacity = query_rows.capacity;
    // A chunk's logits suit a CPU's cache or fill a GPU, unless a single tile of them is larger.
    const int32_t budget = device.is_gpu() ? 1 << 24 : 1 << 20;
    const int32_t chunk = kQueryTile * greater(1, lesser(budget / kQueryTile / candidate_count, 8));
    auto scratch = device.scratch();
    PackedCandidates packed{candidate_count, queries.width, precision};
    packed.data = scratch.template take<float>(packed.size());
    // Chunks are cut by capacity, so the queries past the count are zeros.
    const Out padded = scratch.matrix(capacity, queries.width);
    const Out dpadded = scratch.matrix(capacity, queries.width);
    const Out logits = scratch.matrix(lesser(chunk, capacity), round_up(candidate_count, 16));
    auto* losses = scratch.template take<float>(capacity);

    device.run(PackCandidates{candidates, packed});
    device.run(copy_queries({capacity}, queries, {padded}));
    for (int32_t first = 0; first < capacity; first += chunk) {
      const Rows rows{lesser(chunk, capacity - first)};
      device.run(ScoreCandidates{rows, padded.from_row(first), packed, logits});
      device.run(BinaryLossRows{rows, first, query_rows, targets, candidate_count, logits, losses});
      device.run(ScoreCandidatesBackward{rows.capacity,
                                         padded.from_row(first),
                                         candidates,
                                         logits.columns(0, candidate_count),
                                         dpadded.from_row(first),
                                         {dcandidates.matrix, dcandidates.add || first > 0}});
    }
    device.run(copy_queries(query_rows, dpadded, dqueries));
    device.run(AddMean{query_rows, losses, 1, loss});
  }
};

}  // namespace hyperclr
