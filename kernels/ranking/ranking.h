// From a history's encoding to its logits, to the first stage's scores, and to the best of those.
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

// How runs of formats 1 to 4 turn logits into scores. For later ones, it is only the softmax.
//   score = softmax(blend(logits)) + prior_weight Σ_age 0.4 × 0.6^age × prior[item of that age]
struct Mixture {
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

// What scores kImpossible: the columns that pad a row, if asked the whole history's items, and
// those that are not allowed.
struct ItemFilter {
  int32_t items;
  bool seen;
  const uint32_t* allowed = nullptr;  // optional: a bit for each item, and set bits past them

  template <class Team>
  HD void keep_allowed(Team team, float* s) const {
    team.spread(allowed != nullptr ? ceil_div(items, 32) : 0, [&](int32_t word) {
      const uint32_t bits = allowed[word];
      if (bits == UINT32_MAX) return;
      float* own = s + 32 * word;
      const int32_t count = lesser(32, items - 32 * word);
      for (int32_t bit = 0; bit < count; ++bit) {
        own[bit] = (bits >> bit & 1) != 0 ? own[bit] : kImpossible;
      }
    });
    team.sync();
  }

  template <class Team>
  HD void apply(Team team, const Window& window, const int32_t* log_items, float* s,
                int32_t width) const {
    team.spread(width - items, [&](int32_t i) { s[items + i] = kImpossible; });
    team.spread(seen ? window.skipped() + window.length() : 0,
                [&](int32_t i) { s[log_items[window.first + i]] = kImpossible; });
    team.sync();
  }
};

// Takes each row of logits through the mixture and the filter, in place, while it is in the cache.
// Seen items that are filtered take no part in the softmax. What is allowed changes no score.
struct FinalScores {
  static constexpr bool kLongRows = true;

  Rows rows;
  const Window* windows;
  const int32_t* log_items;
  const int64_t* log_times;  // optional
  Mixture mixture;
  ItemFilter filter;
  Out scores;
  float* peaks = nullptr;  // optional: each row's greatest softmax, or NaN if a logit is not finite

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const Window window = windows[r];
    const LogitBlend::Recent history(log_items, log_times, window.first, window.end);
    float* s = scores[r];
    const auto greatest_allowed = [&] {
      filter.apply(team, window, log_items, s, scores.width);
      return team.max(scores.width, [&](auto at) { return at.load(s); });
    };
    mixture.look_ahead(history);
    if (mixture.blend) {
      mixture.blend.apply(team, history, mixture.prior, !filter.seen, greatest_allowed(), s);
    }
    softmax(team, r, greatest_allowed());
    if (mixture.prior_weight > 0) mixture.add_prior(team, history, s);
    filter.apply(team, window, log_items, s, scores.width);
    filter.keep_allowed(team, s);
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
    if (peaks != nullptr) team.once([&] { peaks[r] = scale; });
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

// Gives the scores of some items of each row, and for the first of them, their ranks.
struct LookUpScores {
  static constexpr bool kLongRows = true;

  // Entries of `items` and `found`.
  struct Run {
    int32_t begin;
    int32_t ranked_end;
    int32_t end;
  };

  struct Found {
    float score;
    int32_t rank;  // from 1, with ties against the item; 0 if it is not asked for, or impossible
  };

  Rows rows;
  const Run* runs;
  const int32_t* items;  // one that is no column of the scores is impossible
  In scores;
  Found* found;

  template <class Team>
  HD void row(Team team, int32_t r) const {
    const Run run = runs[r];
    const float* s = scores[r];
    const auto score_of = [&](int32_t entry) {
      return items[entry] >= 0 && items[entry] < scores.width ? s[items[entry]] : kImpossible;
    };
    for (int32_t entry = run.begin; entry < run.ranked_end; ++entry) {
      const float own = score_of(entry);
      const int32_t rank =
          team.add_up(own >= 0 ? scores.width : 0, [&](int32_t i) { return int32_t{s[i] >= own}; });
      team.once([&] { found[entry] = {own, rank}; });
    }
    team.spread(run.end - run.ranked_end,
                [&](int32_t i) { found[run.ranked_end + i] = {score_of(run.ranked_end + i), 0}; });
  }
};

}  // namespace hyperclr
