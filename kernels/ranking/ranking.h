// From a history's encoding to its logits, to final scores, and to ranks.
#pragma once

#include "kernels/common/precision.h"
#include "kernels/ranking/blend.h"

namespace hyperclr {

// A table of candidates, in the layout that the back end multiplies fastest.
struct PackedCandidates {
  static constexpr int32_t kRowUnit = 64;

  int32_t count;
  int32_t dim;
  Precision precision;
  float* data = nullptr;  // size() words

  size_t size() const { return static_cast<size_t>(round_up(count, kRowUnit)) * round_up(dim, 16); }
};

// A tile op, run once for a model.
struct PackCandidates {
  In table;
  PackedCandidates packed;
};

// A tile op: logits[r][c] = queries[r]·candidates[c]. A row's bits do not depend on the other rows.
// Rows past the count may be overwritten.
struct ScoreCandidates {
  Rows rows;
  In queries;
  PackedCandidates candidates;
  Out logits;
};

// A tile op, in fp32:  dqueries = dlogits candidates,  dcandidates = dlogitsᵀ queries
struct ScoreCandidatesBackward {
  int32_t rows;
  In queries;
  In candidates;
  In dlogits;  // a column for each candidate
  Out dqueries;
  Sink dcandidates;
};

// Turns logits into scores that sum to 1 + prior_weight at most:
//   score = softmax(blend(logits)) + prior_weight Σ_age 0.4 × 0.6^age × prior[item of that age]
struct Ranker {
  static constexpr float kPriorDecay = 0.6F;

  ItemGraph prior = {};  // its edges are the blend's links too
  float prior_weight = 0;
  LogitBlend blend = {};

  HD void look_ahead(LogitBlend::Recent history) const {
    for (int32_t age = 0; (blend || prior_weight > 0) && age < history.linked_ages(); ++age) {
      prior.look_ahead(history.item(age), prior.neighbours);
      if (blend) prior.look_ahead(history.item(age), age == 0 ? blend.newest : blend.older);
      if (prior_weight > 0) prior.look_ahead(history.item(age), prior.values);
    }
  }

  // Events past the linked ages would weigh under 4e-8.
  template <class Team>
  HD void add_prior(Team team, LogitBlend::Recent history, float* s) const {
    float weight = prior_weight * (1 - kPriorDecay);
    for (int32_t age = 0; age < history.linked_ages(); ++age, weight *= kPriorDecay) {
      prior.add_row(team, history.item(age), prior.values, weight, s);
    }
  }
};

// What scores kImpossible: the columns that pad a row, and if asked, the whole history's items.
struct ItemFilter {
  int32_t items;
  bool seen;

  template <class Team>
  HD void apply(Team team, const Window& window, const int32_t* log_items, float* s,
                int32_t width) const {
    team.spread(width - items, [&](int32_t i) { s[items + i] = kImpossible; });
    team.spread(seen ? window.skipped() + window.length() : 0,
                [&](int32_t i) { s[log_items[window.first + i]] = kImpossible; });
    team.sync();
  }
};

// Takes each row of logits through the ranker and the filter, in place, while it is in the cache.
// Filtered items take no part in the softmax.
struct FinalScores {
  static constexpr bool kLongRows = true;

  Rows rows;
  const Window* windows;
  const int32_t* log_items;
  const int64_t* log_times;  // optional
  Ranker ranker;
  ItemFilter filter;
  Out scores;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const Window window = windows[r];
    const LogitBlend::Recent history(log_items, log_times, window.first, window.end);
    float* s = scores[r];
    const auto greatest_allowed = [&] {
      filter.apply(team, window, log_items, s, scores.width);
      return team.max(scores.width, [&](auto at) { return at.load(s); });
    };
    ranker.look_ahead(history);
    if (ranker.blend) {
      ranker.blend.apply(team, history, ranker.prior, !filter.seen, greatest_allowed(), s);
    }
    softmax(team, r, greatest_allowed());
    if (ranker.prior_weight > 0) ranker.add_prior(team, history, s);
    filter.apply(team, window, log_items, s, scores.width);
  }

  template <class Team>
  HD void softmax(Team team, int32_t r, float top) const {
    float* s = scores[r];
    const float total = team.sum(scores.width, [&](auto at) {
      at.prefetch(scores[lesser(r + 1, rows.capacity - 1)]);
      const auto weight = exp(at.load(s) - top);
      at.store(s, weight);
      return weight;
    });
    const float scale = total == 0 ? 0 : 1 / total;
    team.each(scores.width, [&](auto at) { at.store(s, scale * at.load(s)); });
    team.sync();
  }
};

// A tile op: each row's best items, best first. Equal scores go by item number, and those that are
// kImpossible are left out. The list of a row with a NaN means nothing.
struct SelectBest {
  struct Entry {
    int32_t item = -1;  // past the last
    float score = kImpossible;
  };

  Rows rows;
  In scores;
  Matrix<Entry> best;
};

// Ranks start at 1, and a tie counts against the target.
struct Rank {
  static constexpr int32_t kMiss = 0;  // the filter removed the target
  static constexpr int32_t kNotFinite = -1;

  int32_t full;       // among all items
  int32_t shortlist;  // among the row's negatives
};

// Ranks the event that follows each window.
struct RankTargets {
  static constexpr bool kLongRows = true;

  Rows rows;
  const Window* windows;
  const int32_t* log_items;
  In scores;
  Matrix<const int32_t> negatives;  // unused slots hold -1; the width may be 0
  Rank* ranks;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const float* s = scores[r];
    const float target = s[log_items[windows[r].end]];
    Rank rank{Rank::kNotFinite, Rank::kNotFinite};  // one bad logit makes the whole row NaN
    if (target == kImpossible) {
      rank = {Rank::kMiss, Rank::kMiss};
    } else if (target >= 0) {
      rank.full = team.add_up(scores.width, [&](int32_t i) { return int32_t{s[i] >= target}; });
      rank.shortlist = 1 + team.add_up(negatives.width, [&](int32_t i) {
        return int32_t{negatives[r][i] >= 0 && s[negatives[r][i]] >= target};
      });
    }
    team.once([&] { ranks[r] = rank; });
  }
};

}  // namespace hyperclr
