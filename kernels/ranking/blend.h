// How runs of formats 2 to 4 correct their network's logits: by how popular an item is, what came
// before and after the history's items, and what the history repeats. Their folders hold the
// tables.
#pragma once

#include "kernels/graph_attention/draws.h"
#include "kernels/time/time.h"

namespace hyperclr {

// How often, and how long ago, a history touched an item.
struct Repeat {
  static constexpr int kSignals = 7;

  int32_t age;  // of the latest touch; the newest event's is 0
  int32_t count;

  // `variety` is the history's distinct items over its events: who has repeated will repeat.
  HD float signal(int k, float log_length, float variety) const {
    const float newest = age == 0 ? 1.F : 0.F;
    switch (k) {
      case 0:
        return 1;
      case 1:
        return newest;
      case 2:
        return variety;
      case 3:
        return newest * variety;
      case 4:
        return log_length;
      case 5:
        return logf(static_cast<float>(1 + age));
      default:
        return logf(static_cast<float>(count));
    }
  }
};

// Whether two times are known, and at most `moment` microseconds apart.
HD bool are_together(int64_t a, int64_t b, float moment) {
  return a != kUnknownTime && b != kUnknownTime && fabsf(static_cast<float>(a - b)) <= moment;
}

// With L the logarithm of the history's length, and i(a) its item of age a:
//   s_j ← (s_j - max s) (slope_j + L slope'_j) + bias_j + L bias'_j
//         + newest[i(0), j] + Σ_{a > 0} 0.8^a older[i(a), j] + repeat weights · repeat signals of j
//         + Σ_{a > 0, within a moment of the newest event} together[i(a), j]
struct LogitBlend {
  static constexpr int32_t kMemory = 256;  // events of a history that count towards L and repeats
  static constexpr int32_t kLinkedAges = 32;
  static constexpr float kAgeDecay = 0.8F;
  enum ItemRow { kSlope, kSlopeByLength, kBias, kBiasByLength, kItemRows };
  enum Link { kNewest, kOlder, kTogether, kLinkKinds };

  In by_item = {};                  // kItemRows rows as wide as the scores; null for no blend
  const float* newest = nullptr;    // for each edge of the prior
  const float* older = nullptr;     // likewise
  const float* repeats = nullptr;   // [Repeat::kSignals]
  const float* together = nullptr;  // for each edge of the prior; null if the model has no times
  float moment = 0;

  explicit HD operator bool() const { return by_item.data != nullptr; }

  // The part of a history that the blend reads.
  struct Recent {
    const int32_t* end;
    const int64_t* times_end;  // null if the log has no times
    int32_t length;

    HD Recent(const int32_t* log_items, const int64_t* log_times, int64_t first, int64_t last)
        : end(log_items + last),
          times_end(log_times != nullptr ? log_times + last : nullptr),
          length(static_cast<int32_t>(lesser(last - first, int64_t{kMemory}))) {}

    HD int32_t item(int32_t age) const { return end[-1 - age]; }
    HD int32_t linked_ages() const { return lesser(length, int32_t{kLinkedAges}); }
    HD float log_length() const { return logf(static_cast<float>(length)); }
    HD bool is_with_newest(int32_t age, float within) const {
      return age > 0 && times_end != nullptr &&
             are_together(times_end[-1], times_end[-1 - age], within);
    }

    // Whether no newer event has the same item. Each distinct item has one such age.
    HD bool is_latest(int32_t age) const { return touches(item(age), age) == 0; }
    HD Repeat repeat(int32_t age) const { return {age, touches(item(age), length)}; }
    HD float share(int32_t events) const {
      return static_cast<float>(events) / static_cast<float>(length);
    }

    HD int32_t touches(int32_t wanted, int32_t newest_events) const {
      int32_t count = 0;
      for (int32_t place = -newest_events; place < 0; ++place)
        count += end[place] == wanted ? 1 : 0;
      return count;
    }
  };

  // The three terms of the sum.

  // `number(row)` is the candidate's entry in that ItemRow.
  template <class V, class Number>
  HD static V item_term(V logit, float log_length, Number number) {
    return logit * (number(kSlope) + log_length * number(kSlopeByLength)) +
           (number(kBias) + log_length * number(kBiasByLength));
  }

  // Calls visit(item, kind, weight) for each row of links that counts.
  template <class Visit>
  HD static void for_each_link(Recent history, bool timed, float moment, Visit visit) {
    float weight = 1;
    for (int32_t age = 0; age < history.linked_ages(); ++age, weight *= kAgeDecay) {
      visit(history.item(age), age == 0 ? kNewest : kOlder, weight);
      if (timed && history.is_with_newest(age, moment)) visit(history.item(age), kTogether, 1.F);
    }
  }

  // Calls visit(item, k, signal k) for each distinct item.
  template <class Team, class Visit>
  HD static void for_each_repeat(Team team, Recent history, Visit visit) {
    const float length = history.log_length();
    const int32_t distinct =
        team.add_up(history.length, [&](int32_t age) { return int32_t{history.is_latest(age)}; });
    const float variety = history.share(distinct);
    team.spread(history.length, [&](int32_t age) {
      if (!history.is_latest(age)) return;
      const Repeat repeat = history.repeat(age);
      for (int k = 0; k < Repeat::kSignals; ++k) {
        visit(history.item(age), k, repeat.signal(k, length, variety));
      }
    });
  }

  // `top` is the greatest logit. Repeats are skipped where a filter will rule them out.
  template <class Team>
  HD void apply(Team team, Recent history, const ItemGraph& links, bool with_repeats, float top,
                float* s) const {
    const float length = history.log_length();
    team.each(by_item.width, [&](auto at) {
      const auto number = [&](ItemRow row) { return at.load(by_item[row]); };
      at.store(s, item_term(at.load(s) - top, length, number));
    });
    team.sync();
    for_each_link(history, together != nullptr, moment, [&](int32_t item, Link kind, float weight) {
      links.add_row(team, item,
                    kind == kNewest  ? newest
                    : kind == kOlder ? older
                                     : together,
                    weight, s);
    });
    if (!with_repeats) return;
    for_each_repeat(team, history,
                    [&](int32_t item, int k, float x) { s[item] += repeats[k] * x; });
    team.sync();
  }
};

}  // namespace hyperclr
